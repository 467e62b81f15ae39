"""What a command is for. To teach it a program, add the name to a table."""

import re
from typing import Literal

from .shell import Command

# quiet: does nothing that can matter. look: prints data or answers a question, so its output is not about itself.
# check: builds, tests or lints. run: anything else.
Purpose = Literal["quiet", "look", "check", "run"]


def _table(text: str) -> frozenset[str]:
    """Entries are separated by white space. `git:log` is a program with its subcommand."""
    return frozenset(text.split())


def _each(program: str, subcommands: str) -> str:
    return "".join(f" {name}:{subcommand} " for name in program.split() for subcommand in subcommands.split())


_QUIET = _table("""
    cd pushd popd echo printf true : export set unset source . sleep wait exit return clear date read break continue
    set-location push-location pop-location write-host write-output start-sleep chcp out-null tee tee-object out-file
""")
# Their exit code 1 is an answer.
_ASKING = _table(
    """
    grep egrep fgrep zgrep rg ag ack findstr select-string sls test [ [[ false which where whereis type command hash
    diff cmp comm pgrep pkill kill killall taskkill pidof lsof fuser ping nc get-command test-path get-process
    stop-process printenv compare-object test-netconnection
    """
    + _each("git", "grep diff check-ignore merge-base rev-parse show-ref ls-remote describe cat-file config")
    + _each("systemctl", "status is-active is-enabled")
    + _each("npm pnpm yarn bun pip pip3 brew", "ls list outdated show view info why audit")
    + _each("gh", "checks status")
)
_LOOKING = _ASKING | _table(
    """
    cat bat tac head tail less more nl ls ll dir tree find fd stat file wc du df pwd ps top ss netstat tasklist env id
    sed awk cut tr sort uniq column jq yq xxd od hexdump strings base64 zcat basename dirname realpath readlink uname
    whoami man journalctl dmesg get-content gc get-childitem gci get-item select-object select where-object
    foreach-object sort-object measure-object format-table format-list out-string resolve-path get-location
    """
    + _each("git", "log show status blame branch remote reflog ls-files ls-tree shortlog rev-list")
    + _each("docker podman docker-compose kubectl pm2", "logs ps images inspect get describe")
    + _each("gh glab", "view list search watch api")
    + _each("go", "doc list env")
)
FILTERS = _table("grep egrep rg findstr select-string sls wc awk sed jq measure-object where-object")

_CHECKING = _table("""
    pytest unittest tox nox mypy pyright basedpyright ty ruff flake8 pylint py_compile compileall pre-commit
    tsc tsgo vue-tsc jest vitest mocha ava eslint biome oxlint stylelint webpack rollup esbuild
    make gmake nmake cmake ctest ninja meson bazel gcc g++ cc c++ clang clang++ cl rustc javac kotlinc swiftc
    mvn mvnw gradle gradlew sbt ant msbuild xcodebuild golangci-lint staticcheck shellcheck hadolint actionlint
    rspec rubocop phpunit phpstan pest prove bats invoke-pester pdflatex xelatex latexmk
""")
# A subcommand, task or script with one of these words in its name is a check, whatever runs it.
_CHECK_WORD = re.compile(
    r"(?:^|[\W_])(?:build|compile|tests?|spec|e2e|check|typecheck|tsc|lint|clippy|vet|verify|validate|analyze|nextest)"
    r"(?:$|[\W_])"
)
_FILE_TOOLS = _table("git gh rm cp mv mkdir rmdir touch chmod chown ln tar zip unzip curl wget open code rsync scp")
_TASK_RUNNERS = _table("npm pnpm yarn bun deno mise just task turbo nx rake composer")
_WITH_GROUPS = {"gh": 1, "glab": 1}  # `gh pr view`: the second word says what it does
_VALUED = _table("-C -c --git-dir --prefix --filter -F -w --workspace --cwd --dir -R --repo -n --namespace --context")
INLINE = "-c"  # stands for a script that is typed on the command line
_ABOUT_ITSELF = _table("--version --help -version --collect-only")


def subcommands(command: Command) -> list[str]:
    """The arguments that are neither options nor, as far as is known, their values."""
    arguments = command.arguments
    valued = _VALUED if command.program not in _CHECKING else ()
    words = [word for before, word in zip(["", *arguments], arguments, strict=False) if before not in valued]
    words = [word for word in words if not word.startswith("-")]
    skipped = "run" if command.program in _TASK_RUNNERS else "compose"
    return words[1:] if words[:1] == [skipped] else words


def _names(command: Command) -> tuple[str, str]:
    position = _WITH_GROUPS.get(command.program, 0)
    return command.program, f"{command.program}:{''.join(subcommands(command)[position : position + 1])}"


def purpose_of(command: Command) -> Purpose:
    program = command.program
    if program in _QUIET:
        return "quiet"
    if program == "sed" and any(argument.startswith(("-i", "--in-place")) for argument in command.arguments):
        return "run"
    if program in _LOOKING or _names(command)[1] in _LOOKING or not _ABOUT_ITSELF.isdisjoint(command.arguments):
        return "look"
    if program in _FILE_TOOLS:
        return "run"
    first = "".join(subcommands(command)[:1])
    if first in ("format", "fmt", "clean") and "--check" not in command.arguments:
        return "run"
    if program in _CHECKING or first in _CHECKING or "--test" in command.arguments:
        return "check"
    script = "" if " " in first else first.replace("\\", "/").rpartition("/")[2]
    return "check" if _CHECK_WORD.search(f"{program} {script}") else "run"


def is_question(command: Command) -> bool:
    return not _ASKING.isdisjoint(_names(command))


def job_of(command: Command) -> tuple[str, frozenset[str]]:
    """What was run and on what, so that two runs with other options or filters are known to be the same job."""
    words = subcommands(command)
    name = command.program
    if words and words[0].replace(":", "").replace("-", "").isalpha() and (name not in _CHECKING or "make" in name):
        name = f"{name} {words.pop(0)}"
    targets = {word.replace("\\", "/").rstrip("/.").rpartition("/")[2] for word in words} - {""}
    inline = command.document or (("-c" in command.arguments[:2] or "-e" in command.arguments[:2]) and name != "git")
    return (command.program, frozenset([INLINE])) if inline and name not in _CHECKING else (name, frozenset(targets))
