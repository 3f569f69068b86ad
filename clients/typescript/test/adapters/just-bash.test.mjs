import assert from "node:assert/strict";
import { test } from "node:test";
import { createFs } from "durafs/just-bash";
import { Bash } from "just-bash";
import { daemon, newTree, runGuide } from "./shared.mjs";

const FILES = {
  "a.txt": "one\ntwo\nthree\n",
  "odd name [1].txt": "crlf\r\nno end",
  ".hidden": "",
  "bytes.bin": Buffer.of(0, 0xe9, 0xff, 10),
  "src/main.go": "package main // é\n",
  "src/lib/util.go": "package lib\n",
  "data.json": '{"a": [1, 2]}\n',
};

const SCRIPTS = {
  globs: 'echo *; echo *.txt .h*; echo src/*/*.go; shopt -s globstar; echo **/*.go; echo /workspace/s*/; ls *.txt; ls src/*; echo no*; for f in *.txt; do wc -c "$f"; done',
  searches: "find . -type f | sort; find src -type d; grep -rn package . | sort; rg -l package | sort; tree src; ls -R src; ls -a",
  redirections: "echo é > b; echo more >> b; cat < b; echo gone > /dev/null; cat a.txt | tee c >/dev/null; cat c; echo x > src; : > a.txt; wc -c a.txt",
  bytes: "cat bytes.bin > copy; cat bytes.bin >> copy; base64 copy; gzip copy; gunzip copy.gz; md5sum copy; od -c odd*",
  edits: "sed -i s/two/2/ a.txt; sort -o a.txt a.txt; cat a.txt; jq -c '.a' data.json; awk '{print > \"out\"}' a.txt; diff a.txt out",
  copies: "cp a.txt b; cp -r src dup; cp -r src dup; cp -r src/. dup; cp a.txt src; cp src x; cp a.txt a.txt; cp nope x; cp -r src src/lib; cp data.json b; cat b",
  moves: "mv a.txt b; mv b src; mv src lib; mv data.json .hidden; mv nope x; mv lib lib/lib; cat .hidden",
  folders: "mkdir d; mkdir d; mkdir x/y; mkdir -p x/y/z; mkdir -p x/y; rmdir d; rmdir src; rm src; rm nope; rm -f nope; rm -r src; cd x/y; pwd; cd nope",
  symlinks: "ln -s a.txt l; ln -s src d; cat l d/main.go; readlink l; test -L l && echo link; cd -P d; pwd; cd ..; ln -s a.txt l; ln -s no dangling; test -e dangling; echo $?; rm l",
  "absolute symlinks": 'ln -s "$PWD/src" d; ln -s /workspace/a.txt f; ln -s f g; cat g d/lib/util.go; ls d/; readlink -f g; cd -P d/lib; pwd; cd /workspace; ln -s /workspace/loop loop; cat loop',
  modes: "echo 'echo ran $1' > run; ./run; chmod +x run; ./run it; stat -c '%a %s %F' run; touch -d 2020-01-02 old; test old -ot run && echo older; ln a.txt hard; cat hard",
  archives: "tar czf /tmp/s.tgz src; mkdir out; tar xzf /tmp/s.tgz -C out; cat out/src/main.go",
  "across the mount": 'cp -r src /tmp/s; mv /tmp/s back; mv a.txt /tmp; cat /tmp/a.txt; f=$(mktemp -p .); stat -c %a "$f"; rm "$f"; cat <(echo sub); find /tmp -type f',
  failures: "cat nope; cat src; ls nope; head nope; touch a.txt; source nope; echo $?",
};

/** What a script has left. */
const SURVEY = 'cd /workspace; find . | sort; find . -type f | sort | while read -r f; do md5sum "$f"; stat -c %a "$f"; done';

async function outcome(bash, script) {
  await bash.exec("mkdir -p /tmp");
  const { stdout, stderr, exitCode } = await bash.exec(script);
  return { stdout, stderr, exitCode, left: (await bash.exec(SURVEY)).stdout };
}

function shellOn(tree) {
  return new Bash({ fs: createFs(tree), cwd: "/workspace" });
}

for (const [name, script] of Object.entries(SCRIPTS)) {
  test(`as in just-bash's own file system: ${name}`, async () => {
    const files = Object.fromEntries(Object.entries(FILES).map(([path, content]) => [`/workspace/${path}`, content]));
    const expected = await outcome(new Bash({ files, cwd: "/workspace" }), script);
    assert.notEqual(expected.stdout + expected.stderr, "");
    assert.deepEqual(await outcome(shellOn(await newTree(FILES)), script), expected);
  });
}

test("only /workspace reaches the tree, and others' changes show at once", async () => {
  const tree = await newTree();
  const bash = shellOn(tree);
  await bash.exec("echo a > a; echo b > /tmp/b; echo c > /dev/null; echo *");
  await tree.writeFile(Buffer.from("caf\xe9", "latin1"), "new\n");
  assert.equal((await bash.exec("cat c*")).stdout, "new\n");
  assert.deepEqual(await tree.readdir("/"), ["a", "caf\udce9"]);
});

test("a change goes through a link, as on a disk", async () => {
  const tree = await newTree({ a: "", "d/f": "" });
  const script = "ln a hard; ln -s /workspace/a soft; ln -s /workspace/d dir; echo 1 > hard; echo 2 >> soft; cp soft dir/copy; mkdir -p dir dir/e/f; echo 3 > dir/new; mv dir/f dir/g; rm soft";
  const { stderr, exitCode } = await shellOn(tree).exec(script);
  assert.deepEqual([stderr, exitCode], ["", 0]);
  assert.equal(await tree.readFile("d/copy", "utf8"), "1\n2\n");
  assert.deepEqual(await tree.readdir("/", { recursive: true }), ["a", "d", "d/copy", "d/e", "d/e/f", "d/g", "d/new", "dir", "hard"]);
});

test("a snapshot cannot be changed", async () => {
  const snapshot = await (await newTree({ a: "kept" })).snapshot("s");
  const { stderr, exitCode } = await shellOn(snapshot).exec("rm a");
  assert.match(stderr, /is a snapshot/);
  assert.equal(exitCode, 1);
});

test("a script starts the daemon again", async () => {
  const bash = shellOn(await newTree({ a: "kept" }));
  await daemon.command("stop");
  assert.equal((await bash.exec("cat a")).stdout, "kept");
});

test("the guide's example works", async () => {
  assert.deepEqual(await runGuide("just-bash"), ["1:rain\n"]);
});
