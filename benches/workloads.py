"""Large catalogs as packed git repositories. The same sizes always give the same commits."""

import random
import subprocess
from pathlib import Path

SKILL_BYTES = 8000
REFERENCE_BYTES = 4000


class Prose:
    """Made-up words with the frequencies of real ones, so that the text compresses about as prose does."""

    def __init__(self) -> None:
        self.random = random.Random(8)
        syllables = [start + vowel for start in ["", *"bcdfghlmnprstvw", "th", "st"] for vowel in "aeiou"]
        words = ["".join(self.random.choices(syllables, k=1 + (rank > 30) + (rank > 400))) for rank in range(4000)]
        weights = [1 / rank for rank in range(1, len(words) + 1)]
        self.sentences = [" ".join(self.random.choices(words, weights, k=14)).capitalize() + "." for _ in range(8000)]

    def sentence(self) -> str:
        return self.random.choice(self.sentences)

    def text(self, size: int) -> str:
        text = ""
        while len(text) < size:
            text += f"\n## Part {len(text)}\n\n" + "".join(f"{self.sentence()}\n" for _ in range(8))
        return text

    def skill(self, name: str) -> str:
        return f"---\nname: {name}\ndescription: {self.sentence()} {self.sentence()}\n---\n{self.text(SKILL_BYTES)}"


def generate(folder: Path, skills: int, tenants: int, commits: int) -> None:
    """Every third skill has two reference files, each tenant overrides three, and each later commit edits one."""
    prose = Prose()
    names = [f"skill-{number:06}" for number in range(skills)]
    files = {f"public/{name}/SKILL.md": prose.skill(name) for name in names}
    files |= {
        f"public/{name}/references/{part}.md": prose.text(REFERENCE_BYTES) for name in names[::3] for part in "ab"
    }
    for tenant in range(tenants):
        files |= {f"tenants/t{tenant:05}/{name}/SKILL.md": prose.skill(name) for name in prose.random.sample(names, 3)}

    stream = bytearray()
    changed = list(files)
    for number in range(commits):
        stream += (
            f"commit refs/heads/main\ncommitter bench <bench@example.com> {number + 10**9} +0000\ndata 0\n".encode()
        )
        for path in changed:
            stream += f"M 644 inline catalog/{path}\ndata {len(files[path])}\n{files[path]}\n".encode()
        changed = [f"public/{prose.random.choice(names)}/SKILL.md"]
        files[changed[0]] += f"{prose.sentence()}\n"
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=folder, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
