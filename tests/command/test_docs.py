"""Runs the `streamscope` commands in the code blocks of the README and of docs/, and follows the links.

A trace that a command names comes from tests/data, or from an earlier command of the page. Then the
output shown after a `$` line must be what the command prints, white space aside; `...` stands for
anything. Any other trace is replaced by a synthetic one, and the command need only succeed. Commands
that need a GPU, a display or a file that the page does not make have their options checked.

`test_docs.py --refresh` writes today's output into the pages.
"""
import os
import re
import shlex
import subprocess
import sys
import unittest
from dataclasses import dataclass

from harness import BUILD, ROOT, STREAMSCOPE, Case

REFRESH = "--refresh" in sys.argv
COMMAND = re.compile(r"(\s*)(\$ |- run: )?(?:\S*/)?streamscope (?![A-Z])(\S.*)")
FILE = re.compile(r"[^\s=]+\.(sqlite|json|gz|nsys-rep|sql|txt)")
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|<(?:img|a)\s[^>]*?(?:src|href)=\"([^\"]+)|^\[[^]]+\]: (\S+)", re.M)
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
TRACES = {path.name.removesuffix(".xz"): path for path in (ROOT / "tests/data").rglob("*.sqlite*")}


@dataclass
class Example:
    words: list
    is_whole: bool  # no pipe or redirection follows it
    indent: str
    output: slice  # of the page's lines


def examples(lines):
    fenced = False
    for number, line in enumerate(lines):
        fenced ^= line.lstrip().startswith("```")
        match = COMMAND.fullmatch(line)
        if not match or not (fenced or len(match[1]) >= 4) or re.search(r"\bFILE\b| \[-", match[3]):
            continue
        text, start = match[3], number + 1
        while text.endswith("\\") or text.count('"') % 2:
            text, start = text.removesuffix("\\") + "\n" + lines[start], start + 1
        end = start
        while match[2] == "$ " and end < len(lines) and not re.match(r"\s*(\$ |```)", lines[end]) \
                and (fenced or lines[end].startswith(match[1]) or not lines[end]):
            end += 1
        while end > start and not lines[end - 1].strip():
            end -= 1
        words = shlex.split(text, comments=True)
        cut = next((i for i, word in enumerate(words) if word[:1] in set("|<>&;")), len(words))
        yield Example(words[:cut], cut == len(words), match[1], slice(start, end))


def matches(shown, printed):
    pieces = (re.escape(" ".join(piece.split())) for piece in "\n".join(shown).split("..."))
    return re.fullmatch(".*".join(pieces), " ".join(printed.split()))


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Each relative link or image, as the file and the anchor that it names."""
    for groups in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        target = "".join(groups)
        if not re.match(r"[a-z]+:", target):
            name, _, anchor = target.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


class Links(Case):
    maxDiff = None

    def test_links_and_images_lead_somewhere(self):
        broken = [f"{page.relative_to(ROOT)}: {os.path.relpath(target, ROOT)}#{anchor}"
                  for page in PAGES for target, anchor in links(page)
                  if not target.exists()
                  or anchor and target.suffix == ".md" and anchor not in anchors(target)]
        self.assertEqual(broken, [])

    def test_the_readme_leads_to_every_page_and_image(self):
        reached, pending = set(), [ROOT / "README.md"]
        while pending:
            path = pending.pop()
            if path not in reached and path.exists():
                reached.add(path)
                if path.suffix == ".md":
                    pending += [target for target, _ in links(path)]
                elif path.is_dir() and ROOT / "docs" in path.parents:
                    pending += path.iterdir()
        unreached = [str(path.relative_to(ROOT)) for path in sorted((ROOT / "docs").rglob("*"))
                     if path.is_file() and path not in reached]
        self.assertEqual(unreached, [])


class Docs(Case):
    def check_options(self, words):
        help_text = subprocess.run([STREAMSCOPE, words[0], "--help"], capture_output=True, text=True)
        if words[0] == "view" and not (BUILD / "bin/streamscope-view").exists():
            return
        self.assertEqual(help_text.returncode, 0, help_text.stderr)
        for word in words[1:words.index("--") if "--" in words else None]:
            if word.startswith("-") and word != "-":
                self.assertIn(word.split("=")[0], help_text.stdout)

    def provide(self, name):
        """Whether the trace is the real one."""
        path = self.folder / name
        if not path.exists():
            if name in TRACES:
                source = self.unpack(TRACES[name])
                path.write_bytes(source.read_bytes())
            else:
                self.stand_ins.add(name)
                path.parent.mkdir(parents=True, exist_ok=True)
                subprocess.run([BUILD / "tests/bin/synthesize", path, "--count", "500"], check=True,
                               capture_output=True)
        return name not in self.stand_ins

    def run_example(self, example, shown):
        """What it prints, if that can be compared with the page."""
        words = example.words
        outputs = [word for before, word in zip(words, words[1:]) if before in ("-o", "--png")]
        inputs = [word for word in words if FILE.fullmatch(word) and word not in outputs]
        lacking = [name for name in inputs if not name.endswith(".sqlite") or name[0] in "/~$"
                   or "*" in name]
        self.check_options(words)
        draws = "--png" in words and (BUILD / "bin/streamscope-view").exists()
        if lacking or words[0] in ("record", "recover") or (words[0] == "view" and not draws):
            return None
        real = all([self.provide(name) for name in inputs])
        if not real and (words[0] == "import" or "--range" in words):
            return None
        for name in outputs:
            (self.folder / name).unlink(missing_ok=True)
        result = subprocess.run([STREAMSCOPE, *words], cwd=self.folder, input="SELECT 1", timeout=60,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                                env={**os.environ, "COLUMNS": str(100 - len(example.indent))})
        allowed = ({0, 1} if "--fail-on" in words else
                   {2} if shown and shown[0].lstrip().startswith("streamscope:") else {0})
        self.assertIn(result.returncode, allowed, result.stdout)
        return result.stdout if real and shown and example.is_whole else None

    def check_page(self, page):
        lines = page.read_text().splitlines()
        stale = []
        for example in examples(lines):
            with self.subTest(page=page.name, line=example.output.start):
                shown = lines[example.output]
                printed = self.run_example(example, shown)
                if printed is not None and not matches(shown, printed):
                    self.assertTrue(REFRESH, f"the page differs; try --refresh. Printed:\n{printed}")
                    stale.append((example, shown, printed.splitlines()))
                self.count += 1
        for example, shown, fresh in reversed(stale):
            if len(shown) > 1 and shown[-1].strip() == "...":
                fresh = fresh[:len(shown) - 1] + ["..."]
            lines[example.output] = [(example.indent + line).rstrip() for line in fresh]
        if stale:
            page.write_text("\n".join(lines) + "\n")

    def test_the_commands_shown_work(self):
        self.count = 0
        for page in PAGES:
            self.setUp()
            self.stand_ins = set()
            (self.folder / "workloads").symlink_to(ROOT / "workloads")  # for the findings' lines
            self.check_page(page)
        self.assertGreater(self.count, 10)


if __name__ == "__main__":
    unittest.main(argv=[word for word in sys.argv if word != "--refresh"])
