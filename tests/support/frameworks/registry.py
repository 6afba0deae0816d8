"""Every layout that the shared tests and the benchmarks run on."""

from tests.support.frameworks import adk, agno, mastra, openai_agents

FRAMEWORKS = {
    framework.name: framework
    for framework in (
        openai_agents.PLAIN,
        openai_agents.ADVANCED,
        mastra.MASTRA,
        *adk.LAYOUTS.values(),
        *agno.VERSIONS.values(),
    )
}
