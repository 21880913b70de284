"""The `woundroll` command."""

from importlib import import_module

import click

# Each command's module and function. A module loads only when asked for, so that no server holds the importers.
COMMANDS = {
    "backup": ("backup", "backup"),
    "compare": ("compare", "compare"),
    "import": ("importing", "import_"),
    "restore": ("backup", "restore"),
    "serve": ("serve", "serve"),
    "update": ("update", "update"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), function)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="woundroll")
def main() -> None:
    """Exact Warhammer 40,000 odds.

    DATABASE_URL names the database, and WOUNDROLL_RULES a folder of your own rules. Give every command the same.
    docs/hosting.md lists the other settings.
    """
