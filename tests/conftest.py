pytest_plugins = ["tests.support.children", "tests.support.postgres", "tests.support.screens"]
