"""Every layout that the shared tests and the benchmarks run on."""

from tests.support.frameworks import adk, agno, langgraph, mastra, openai_agents

FRAMEWORKS = {
    framework.name: framework
    for framework in (
        *langgraph.LAYOUTS,
        openai_agents.PLAIN,
        openai_agents.ADVANCED,
        mastra.MASTRA,
        *adk.LAYOUTS.values(),
        *agno.VERSIONS.values(),
    )
}
