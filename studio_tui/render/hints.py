"""How commands and screens word the remedy of an error."""

from stores.errors import Remedy, Wording

IN_COMMANDS: Wording = {
    Remedy.READ_AGAIN: "Run the command again to see what is there now.",
    Remedy.CHECK_PATH: "Check the path, or try --demo.",
    Remedy.REPLACE_FILE: "Choose another name, or replace it with --force.",
    Remedy.NAME_ONE: "Give one of them in full, or --source:",
    Remedy.LIST_CONVERSATIONS: "`conversations` lists the refs.",
    Remedy.LIST_SESSIONS: "`sessions` lists the ids.",
    Remedy.LIST_TRACES: "`traces` lists the ids.",
    Remedy.LIST_PIPELINES: "`pipelines` lists the ids.",
}

ON_SCREEN: Wording = {
    Remedy.READ_AGAIN: "Press r to see what is there now.",
    Remedy.CHECK_PATH: "Check the path, then press r.",
}
