"""Writes a Claude Code session a step at a time, with the times and token counts that such steps take."""

from datetime import datetime

from tests.builders.claude_code import Log, thinking, use


class Conversation:
    def __init__(self, session_id, title, directory, started, model="claude-sonnet-4-5"):
        self.log = Log(session_id, directory, round(datetime.fromisoformat(started).timestamp() * 1000), model)
        self.log.note("ai-title", aiTitle=title)
        self._cached, self._fresh = 0, 14_200  # the system prompt and the tools

    def ask(self, prompt, pause=50):
        self.log.now += pause * 1000 if self.log.last else 0
        self.log.prompt(prompt)
        self._fresh += len(prompt) // 3

    def instruct(self, text):
        files = [{"path": f"{self.log.directory}/CLAUDE.md", "type": "Project", "content": text}]
        self.log.attach("instructions", f"<system-reminder>\n{text}\n</system-reminder>", files=files)

    def say(self, *blocks):
        written = len(str(blocks)) // 3
        usage = {"input_tokens": 4, "cache_creation_input_tokens": self._fresh}
        usage |= {"cache_read_input_tokens": self._cached, "output_tokens": written}
        self.log.now += 1800 + 20 * written
        self.log.reply(*blocks, usage=usage)
        self._cached, self._fresh = self._cached + self._fresh, written

    def call(self, tool, arguments, output, failed=False, seconds=0, say="", think=""):
        call_id = "toolu_" + self.log.token("call")[:22]
        self.say(*([thinking(think)] if think else []), *([say] if say else []), use(call_id, tool, **arguments))
        self.log.now += seconds * 1000 - 680 + len(output) % 60  # the log has added 700 ms
        self.log.result(call_id, output, failed)
        self._fresh += len(output) // 3

    def bash(self, command, output, status=0, **more):
        output = f"Exit code {status}\n{output}".rstrip() if status else output
        self.call("Bash", {"command": command}, output, bool(status), **more)

    def read(self, path, text, **more):
        numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(text.splitlines(), 1))
        self.call("Read", {"file_path": f"{self.log.directory}/{path}"}, numbered, **more)

    def edit(self, path, old, new, found=True, **more):
        path = f"{self.log.directory}/{path}"
        missing = f"<tool_use_error>String to replace not found in file.\nString: {old}</tool_use_error>"
        output = f"The file {path} has been updated." if found else missing
        self.call("Edit", {"file_path": path, "old_string": old, "new_string": new}, output, not found, **more)
