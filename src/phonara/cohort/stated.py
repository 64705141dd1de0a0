"""The roles that the user gave: in this command's options, or earlier to `phonara measure`."""

import json
from collections.abc import Sequence

from phonara.cohort.cohort import Cohort
from phonara.cohort.lookup import find_column, match_columns, match_pattern
from phonara.cohort.options import ReadOptions
from phonara.cohort.roles import ROLES_COLUMN, SINGLE_ROLES, Role
from phonara.core.errors import PhonaraError
from phonara.core.prose import listing, quoted
from phonara.core.spelling import option
from phonara.tables.layout import Table


def stated_roles(table: Table, options: ReadOptions) -> dict[str, Role]:
    given = _from_options(table, options)
    roles = _from_roles_column(table, given) | given
    for role in SINGLE_ROLES:
        if len(candidates := [quoted(name) for name in roles if roles[name] == role]) > 1:
            raise PhonaraError(
                f"{table.source}: only one column can be the {role}. Choose among "
                f"{listing(candidates)} with {option('roles', {'COLUMN': role.value})}."
            )
    return roles


def check_named_columns(options: ReadOptions, cohorts: Sequence[Cohort]) -> None:
    """Stop at a column that the options name and none of the tables has."""
    columns = list({name: None for each in cohorts for name in (*each.roles, *each.aliases)})
    for name, _ in _named_columns(options):
        is_found = (match_columns([name], [*each.roles, *each.aliases]) for each in cohorts)
        if not (any(is_found) or match_pattern(name, columns)):
            find_column(name, columns, " + ".join(each.origin.source for each in cohorts))


def _named_columns(options: ReadOptions) -> list[tuple[str, str]]:
    person = [] if options.person is None else [(options.person, Role.PERSON)]
    return [*options.roles.items(), *((name, Role.OTHER) for name in options.ignore), *person]


def _from_options(table: Table, options: ReadOptions) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for name, role in _named_columns(options):
        if role.casefold() not in list(Role):
            raise PhonaraError(f"{quoted(role)} is not a role. The roles are {listing(Role, 9)}.")
        is_pattern = "*" in name and name not in table.columns
        if is_pattern and (found := match_pattern(name, table.columns)):
            roles |= dict.fromkeys(found, Role(role.casefold()))
        elif not options.where_present or match_columns([name], table.columns):
            roles[find_column(name, table.columns, table.source)] = Role(role.casefold())
    return roles


def _from_roles_column(table: Table, given: dict[str, Role]) -> dict[str, Role]:
    """The roles in the table's own column of them, but for those that `given` overrides."""
    cells = table.columns.get(ROLES_COLUMN, [])
    taken = set(given.values()) & set(SINGLE_ROLES)
    kept: dict[str, Role] = {}
    for cell in filter(None, dict.fromkeys(cells)):
        place = f"{table.source}, line {table.lines[cells.index(cell)]}"
        try:
            pairs = {name: Role(role) for name, role in json.loads(cell).items()}
        except (ValueError, AttributeError, RecursionError):
            raise PhonaraError(
                f"{place}: {quoted(ROLES_COLUMN)} must hold roles by column, such as "
                '{"grip": "measure"}. Correct the cell, or remove the column.'
            ) from None
        for name, column in match_columns(pairs, table.columns).items():
            role = pairs[name]
            if column not in given and role not in taken and kept.setdefault(column, role) != role:
                raise PhonaraError(
                    f"{place}: {quoted(ROLES_COLUMN)} gives {quoted(column)} the role {role}, and "
                    f"an earlier row gives it {kept[column]}. Say which with "
                    f"{option('roles', {'COLUMN': 'ROLE'})}."
                )
    return kept
