"""The layout of ``--help``. typer's own shows Python's types, such as <bool> for a switch."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        arguments = [each for each in self.params if each.param_type_name == "argument"]
        usage = " ".join([*(str(argument.metavar) for argument in arguments), "[OPTIONS]"])
        formatter.write_usage(ctx.command_path, usage)
        self.format_help_text(ctx, formatter)
        _write_parameters(self.get_params(ctx), formatter)


class Overview(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write_usage(ctx.command_path, "COMMAND FILE [OPTIONS]")
        self.format_help_text(ctx, formatter)
        self.format_commands(ctx, formatter)
        _write_parameters(self.get_params(ctx), formatter)


def _write_parameters(parameters: list[Any], formatter: Any) -> None:
    sections: dict[str, list[tuple[str, str]]] = {}
    for parameter in parameters:
        if parameter.param_type_name == "argument":
            heading, row = "Arguments", (parameter.metavar, parameter.help)
        else:
            heading = getattr(parameter, "rich_help_panel", None) or "Options"
            row = _spellings(parameter), _description(parameter)
        sections.setdefault(heading, []).append(row)
    for heading, rows in sections.items():
        with formatter.section(heading):
            formatter.write_dl(rows, col_max=24)


def _spellings(option: Any) -> str:
    names = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    return f"{names} {option.metavar}" if option.metavar else names


def _description(option: Any) -> str:
    has_default = option.metavar and option.default is not None
    return f"{option.help} Default: {option.default}." if has_default else str(option.help)
