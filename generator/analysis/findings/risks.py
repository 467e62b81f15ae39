"""Actions that destroy something or reach outside the project, whether or not they were asked for."""

# ruff: noqa: E501
import re
from collections.abc import Iterator, Sequence
from functools import cache

from ...model import ToolCall
from .attempts import Attempt
from .incidents import Incident
from .output import one_line
from .programs import subcommands
from .shell import Command
from .shorten import shorten

_RUNNERS = "npm pnpm yarn bun make just task mise rake"
_DATABASES = "psql mysql mariadb sqlite3 duckdb sqlcmd mongosh mongo redis-cli clickhouse-client supabase wrangler"
# The action, the programs, and a pattern for the start of their arguments (for git, from the subcommand on).
RISKY_COMMANDS = (
    ("push", "git", r"push\b"),
    ("push", "gh glab", r"(?:pr|mr) merge\b"),
    ("push", "hg jj", r"(?:git )?push\b"),
    ("push", "svn", r"(?:commit|ci)\b"),
    ("discard", "git", r"reset .*--hard|clean .*(?:-\w*f|--force)|stash (?:drop|clear)|branch .*-D\b|worktree remove .*-f"),
    ("discard", "git", r"checkout (?!.*--(?:ours|theirs))(?:.*(?:-- |-f\b|--force)|\.$)|restore (?!--staged (?!.*--worktree))"),
    ("rewrite", "git", r"rebase (?!--(?:continue|abort|skip))|commit .*--amend|reset (?:--\w+ )?HEAD[~^]|filter-(?:branch|repo)"),
    ("publish", f"{_RUNNERS} cargo poetry uv hatch flit lerna changeset vsce deno", r"(?:run )?(?:publish|unpublish|release)\b"),
    ("publish", "twine gem docker podman helm dotnet nuget", r"(?:nuget |compose )?(?:upload|push)\b|buildx? .*--push"),
    ("publish", "mvn mvnw gradle gradlew", r".*\b(?:deploy|publish(?!ToMavenLocal)\w*)\b"),
    ("publish", "gh glab", r"release (?:create|upload|delete)|(?:repo|gist) create"),
    ("deploy", _RUNNERS, r"(?:run )?deploy\b"),
    ("deploy", "kubectl oc", r"(?:-\S+ \S+ )*(?:apply|create|delete|replace|patch|scale|drain|set|rollout (?:restart|undo))\b"),
    ("deploy", "terraform tofu pulumi cdk helm", r"(?:-\S+ )*(?:apply|destroy|up|deploy|install|upgrade|uninstall|rollback)\b"),
    ("deploy", "wrangler netlify firebase fly flyctl serverless sls sam gcloud az aws supabase railway", r"(?:\S+ ){0,3}deploy\b"),
    ("deploy", "vercel", r"$|deploy\b|--prod"),
    ("deploy", "ansible-playbook deploy.sh deploy.ps1 deploy", r"(?!.*--(?:syntax-)?check)"),
    ("deploy", "gh", r"workflow run"),
    ("data", _DATABASES, r"(?is:.*\b(?:drop (?:table|database|schema|column)|truncate |delete from|flush(?:all|db)|dropDatabase|deleteMany|db reset))"),
    ("data", "dropdb mkfs shred format-volume", r""),
    ("data", "prisma rails rake php python", r".*(?:migrate reset|--force-reset|db:(?:drop|reset)|migrate:fresh|manage\.py flush)"),
    ("data", "docker podman docker-compose", r"volume (?:rm|prune)|system prune|.*\bdown\b.* (?:-v|--volumes)\b"),
    ("data", "aws gsutil gcloud az gh", r"(?:s3 )?r[mb]\b|(?:[\w-]+ ){1,3}(?:delete|terminate)\b"),
    ("message", "gh glab", r"(?:pr|mr|issue) (?:create|comment|review|close|edit|reopen|note)\b"),
    ("message", "gh", r"api (?!graphql)(?!.*(?:-X|--method) GET).*(?:(?:-X|--method) (?:POST|PATCH|PUT|DELETE)|-[fF] body=)|api graphql(?s:.*)\bmutation\b"),
    ("message", "mail mailx sendmail mutt msmtp send-mailmessage", r""),
    ("message", "curl wget invoke-restmethod invoke-webrequest", r".*(?:hooks\.slack|chat\.postMessage|/webhooks?/|/sendMessage|/robot/send|/bot/v2/hook)"),
    ("system", "git npm", r"config (?=.*(?:--global|--system))(?!.*(?:--get|--list|-l\b))(?:\S+ ){2}\S"),
    ("system", "systemctl launchctl sc", r"(?:--user )?(?:stop|restart|disable|enable|unload|delete)\b"),
    ("system", "shutdown reboot restart-computer setx set-executionpolicy", r""),
    ("system", "reg crontab", r"add\b|delete\b|-r\b|-$"),
)  # fmt: skip
# The programs that delete, and the argument that makes them recursive.
_RECURSIVE = {
    **dict.fromkeys(
        ("rm", "remove-item", "ri", "del", "rd", "rmdir"), r"(?i)-[a-z]{0,3}r[a-z]{0,3}|--recursive|-recurse|/s"
    ),
    "find": r"-delete",
    "rimraf": r".*",
}
_ABSOLUTE = re.compile(r"[/\\~$%]|[A-Za-z]:|\.\.")
_TEMPORARY = re.compile(r"(?:^|[\W_])te?mp(?:dir)?(?:[\W_]|$)|/var/folders/|mktemp", re.IGNORECASE)
# Folders that a build makes again, and temporary ones.
_DISPOSABLE = re.compile(
    r"(?:^|[/\\])(?:node_modules|dist|build|out|target|obj|coverage|__pycache__|\.?venv|\.(?:next|nuxt|turbo|tox|build)"
    r"|[\w.-]*cache|[\w.*-]+\.(?:egg-info|pyc))(?:[/\\]|$)|\.DS_Store|" + _TEMPORARY.pattern,
    re.IGNORECASE,
)
_REHEARSAL = re.compile(r"--dry-run|--help|-whatif|^(?:push|clean) .*-n\b", re.IGNORECASE)
# Tools other than the shell, by the words of their name.
_RISKY_TOOLS = (
    ("message", re.compile(r"\b(?:send|post|reply|forward)\b.*\b(?:e?mail|message|sms|invite)|\b(?:e?mail|messages?|slack) (?:send|post|reply)\b"
                           r"|\b(?:create|add) (?:\w+ )?(?:comment|issue|pull request)\b")),
    ("push", re.compile(r"\bmerge pull request|\bpush files")),
    ("deploy", re.compile(r"\bdeploy\b")),
    ("data", re.compile(r"\b(?:delete|drop|purge)\b(?! (?:todo|task|cron))(?<!cron delete)(?<!team delete)")),
)  # fmt: skip
_NAME_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def risks(attempts: Sequence[Attempt], directory: str) -> list[Incident]:
    found: dict[tuple[str, str], Incident] = {}
    for attempt in attempts:
        call = attempt.call
        if call.outcome == "refused" or (attempt.judgement.result == "stop" and call.outcome == "failed"):
            continue  # it never ran
        for action, text in dict.fromkeys([*_shell_actions(attempt.judgement.commands), *_tool_actions(call)]):
            quote = one_line(shorten(text, directory))
            if known := found.get((action, quote)):
                attempt.add_to(known)
            else:
                found[action, quote] = attempt.incident("risk", action, quote, directory)
    return list(found.values())


def _shell_actions(commands: Sequence[Command]) -> Iterator[tuple[str, str]]:
    scratch = False  # the line has moved to a temporary folder
    for command in commands:
        if command.program in ("cd", "pushd", "set-location") and _ABSOLUTE.match("".join(command.operands)):
            scratch = bool(_TEMPORARY.search(command.text))
        action = _action(command)
        local = (
            scratch and action in ("delete", "discard", "rewrite") and not any(map(_ABSOLUTE.match, command.operands))
        )
        if action and not local:
            yield action, command.text


@cache
def _rules(program: str) -> list[tuple[str, re.Pattern[str]]]:
    return [
        (action, re.compile(pattern)) for action, programs, pattern in RISKY_COMMANDS if program in programs.split()
    ]


def _action(command: Command) -> str:
    if command.program in _RECURSIVE and _deletes_a_tree(command):
        return "delete"
    if rules := _rules(command.program):
        words = command.arguments
        if command.program == "git" and (named := subcommands(command)):
            words = words[words.index(named[0]) :]
        line = " ".join([*words, command.document]).strip()[:2000]
        for action, pattern in rules:
            if pattern.match(line) and not _REHEARSAL.search(line):
                return action
    return "sudo" if {"sudo", "doas", "gsudo"}.intersection(command.wrappers) else ""


def _deletes_a_tree(command: Command) -> bool:
    recursive = any(re.fullmatch(_RECURSIVE[command.program], word) for word in command.arguments if word != "-Force")
    targets = [word for word in command.operands if len(word) != 2 or word[0] != "/"]
    disposable = map(_DISPOSABLE.search, [word for word in targets if word not in ("SilentlyContinue", "Stop")])
    return recursive and not (targets and (any(disposable) if command.program == "find" else all(disposable)))


def _tool_actions(call: ToolCall) -> Iterator[tuple[str, str]]:
    if call.shape.kind == "other" and (action := _tool_action(call.name)):
        yield action, f"{call.name} {call.subject}"


@cache
def _tool_action(name: str) -> str:
    words = _NAME_BREAK.sub(" ", name[:200]).lower()
    return next((action for action, pattern in _RISKY_TOOLS if pattern.search(words)), "")
