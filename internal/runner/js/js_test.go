package js_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/runner/child"
	"github.com/durafs/durafs/internal/runner/js"
	"github.com/durafs/durafs/vfscore"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "js" {
		child.Main(js.Prepare)
	}
	os.Exit(m.Run())
}

type fixture struct {
	testing.TB
	pool *child.Pool
	tree *vfscore.Tree
	view *billyfs.FS
	// memory is ample at first: the race detector multiplies a deep stack's.
	memory int64
}

// newFixture makes a workspace with some files: each name is followed by its content.
func newFixture(t testing.TB, files ...string) *fixture {
	t.Helper()
	ws, err := vfscore.Open(filepath.Join(t.TempDir(), "ws.db"), vfscore.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ws.Close() })
	self, _ := os.Executable()
	f := &fixture{t, child.NewPool(self, "js"), ws.Main(), billyfs.New(ws.Main(), billyfs.Options{SeenAt: runner.Root}), 2 << 30}
	t.Cleanup(f.pool.Close)
	for i := 0; i < len(files); i += 2 {
		if err := util.WriteFile(f.view, files[i], []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

type ended struct {
	runner.Outcome
	stdout, stderr string
	err            error
}

func (f *fixture) runJob(ctx context.Context, job runner.Job) ended {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	if job.Stdin == nil {
		job.Stdin = strings.NewReader("")
	}
	if job.Stdout == nil {
		job.Stdout = &stdout
	}
	job.Stderr = &stderr
	outcome, err := f.pool.Run(ctx, f.view, job, f.memory, nil)
	return ended{outcome, stdout.String(), stderr.String(), err}
}

func (f *fixture) run(source string) ended { return f.runJob(f.Context(), runner.Job{Source: source}) }

// prints requires a job to succeed, with just this output.
func (f *fixture) prints(job runner.Job, want string) {
	f.Helper()
	if got := f.runJob(f.Context(), job); got.err != nil || got.Exit != 0 || got.stdout != want || got.stderr != "" {
		f.Errorf("%s\ngave %d, %v, %.500q, %.500q\nwant %.500q", job.Source, got.Exit, got.err, got.stdout, got.stderr, want)
	}
}

// fails requires an exit status, and parts of standard error.
func (f *fixture) fails(source string, exit int, parts ...string) {
	f.Helper()
	got := f.run(source)
	ok := got.err == nil && got.Exit == exit && got.Result == nil && got.stdout == "" && !strings.Contains(got.stderr, "durafs:")
	for _, part := range parts {
		ok = ok && strings.Contains(got.stderr, part)
	}
	if !ok {
		f.Errorf("%s\ngave %+v\nwant status %d and %q", source, got, exit, parts)
	}
}

// Each .out file is what Node 20 printed, in an empty folder.
func TestScriptsPrintWhatNodeDoes(t *testing.T) {
	for _, name := range []string{"console", "data", "files", "order"} {
		t.Run(name, func(t *testing.T) {
			read := func(extension string) string {
				data, err := os.ReadFile(filepath.Join("testdata", name+extension))
				if err != nil {
					t.Fatal(err)
				}
				return string(data)
			}
			got := newFixture(t).run(read(".mjs"))
			if got.err != nil || got.Exit != 0 || got.stderr != "" {
				t.Errorf("status %d, %v: %s", got.Exit, got.err, got.stderr)
			}
			lines, want := strings.Split(got.stdout, "\n"), strings.Split(read(".out"), "\n")
			for i := range min(len(lines), len(want)) {
				if lines[i] != want[i] {
					t.Errorf("line %d:\n got %s\nwant %s", i+1, lines[i], want[i])
				}
			}
			if len(lines) != len(want) {
				t.Errorf("%d lines, want %d", len(lines), len(want))
			}
		})
	}
}

func TestDefaultExport(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct{ source, input, want string }{
		{`export default (x) => ({ sum: x.a + 1, text: "é\ud800" })`, `{"a": 1}`, `{"sum":2,"text":"é\ud800"}`},
		{`await 0; export default async (x) => { await new Promise((r) => setTimeout(r)); return [x] }`, `null`, `[null]`},
		{`export default (x) => typeof x`, ``, `"undefined"`},
		{`export default () => {}`, `1`, ``},
		{`export default 5`, ``, ``},
		{``, ``, ``},
	} {
		job := runner.Job{Source: c.source}
		if c.input != "" {
			job.Input = []byte(c.input)
		}
		if got := f.runJob(t.Context(), job); got.err != nil || got.Exit != 0 || string(got.Result) != c.want {
			t.Errorf("%s gave %s, %+v", c.source, got.Result, got)
		}
	}
	f.fails(`export default () => 1n`, 1, "cannot be written as JSON", "BigInt")
	f.fails(`export default () => { setTimeout(() => { throw 1 }); return 2 }`, 1, "Uncaught 1")
}

func TestFailuresAreReported(t *testing.T) {
	f := newFixture(t, "bad.js", "\n\nlet = = 1", "throws.js", "\nthrow new RangeError('inside')", "bad.json", "{")
	const fs = "import fs from 'node:fs/promises';\n"
	f.fails("\nnull.x; console.log('after')", 1, "TypeError", "/workspace/[eval]:2:")
	f.fails("\n\n)", 1, "SyntaxError", "/workspace/[eval]:3:")
	f.fails("await 0;\nthrow new Error('a', { cause: new TypeError('b') })", 1, "Error: a", "[eval]:2:", "TypeError: b")
	f.fails("setTimeout(() => {\nthrow new Error('late') }); setTimeout(console.log, 5)", 1, "Error: late", "[eval]:2:")
	f.fails(fs+"fs.writeFile('no/file', '')", 1, "ENOENT: no such file or directory, open 'no/file'", "[eval]:2:")
	f.fails("Promise.reject()", 1, "Uncaught undefined")
	f.fails("throw { code: 5 }", 1, "Uncaught { code: 5 }")
	f.fails("throw new Proxy({}, { get() { throw 1 } })", 1, "another while reporting")
	f.fails("await new Promise(() => {})", 13, "never settle")
	f.fails("export default () => new Promise(() => {})", 13, "never settle")
	f.fails("import './bad.js'", 1, "SyntaxError", "/workspace/bad.js:3:")
	f.fails("import './bad.json'", 1, "SyntaxError", "/workspace/bad.json:1:")
	f.fails("import './throws.js'", 1, "RangeError: inside", "/workspace/throws.js:2:")
	f.fails("import('./throws.js')", 1, "RangeError: inside")
}

func TestRefusalsSayWhatThereIs(t *testing.T) {
	f := newFixture(t, "a.js", "")
	const fs = "import fs from 'node:fs';"
	for _, name := range []string{"lodash", "node:child_process", "std", "os", "durafs:main.js", "https://example.invalid/a.js"} {
		if got := f.run("import '" + name + "'"); got.Exit != 1 || !strings.Contains(got.stderr, "node:fs/promises") {
			t.Errorf("%s: %+v", name, got)
		}
	}
	f.fails("import './a'", 1, "Cannot find module './a'", "extension")
	f.fails("import './a.js' with { type: 'css' }", 1, "the only type is 'json'")
	f.fails("import { nope } from 'node:path'", 1, "nope", "basename")
	f.fails("require('fs')", 1, "use import")
	f.fails(fs+"fs.createReadStream('a.js')", 1, "fs.createReadStream is not supported", "readFileSync")
	f.fails(fs+"fs.statSync('a.js', { bigint: true })", 1, "'bigint'", "throwIfNoEntry")
	f.fails(fs+"fs.readFileSync('a.js', 'ebcdic')", 1, "ebcdic", "latin1")
	f.fails(fs+"fs.writeFileSync('a.js', '', { flag: 'z' })", 1, "'z'", "wx")
	f.fails(fs+"fs.truncateSync('a.js', 2 ** 40); fs.readFileSync('a.js')", 1, "ERR_FS_FILE_TOO_LARGE")
}

func TestImports(t *testing.T) {
	f := newFixture(t,
		"lib/a b.js", "#!/usr/bin/env node\nexport { default as data } from '../data.json' with { type: 'json' };\n"+
			"export const url = import.meta.url, late = await import('./late.mjs')",
		"data.json", "\ufeff{\"__proto__\": 1}",
		"lib/late.mjs", "export default import.meta.dirname", "throws.js", "throw new Error('inside')")
	if err := f.view.Symlink("/workspace/lib/a b.js", "link.js"); err != nil {
		t.Fatal(err)
	}
	f.prints(runner.Job{Source: `
		import * as a from "./lib/a b.js";
		import * as b from "/workspace/link.js";
		console.log(a === b, a === await import(a.url), a.url, a.late.default, Object.keys(a.data));
		for (const name of ["./throws.js", "./throws.js", "../data.json", "/data.json"]) {
			await import(name).catch((e) => console.log(e.code ?? e.message));
		}`},
		"true true file:///workspace/lib/a%20b.js /workspace/lib [ '__proto__' ]\n"+
			"inside\ninside\nERR_MODULE_NOT_FOUND\nERR_MODULE_NOT_FOUND\n")
}

func TestImportThatFailsInACycle(t *testing.T) {
	f := newFixture(t, "a.js", `import "./b.js"; import "./c.js"`, "b.js", `import "./a.js"; export default "b"`)
	f.prints(runner.Job{Source: `import fs from "fs";
		for (const name of ["./a.js", "./b.js", "./a.js"]) await import(name).catch((e) => console.log(e.code));
		fs.writeFileSync("c.js", "console.log('c')");
		console.log((await import("./b.js")).default)`},
		strings.Repeat("ERR_MODULE_NOT_FOUND\n", 3)+"c\nb\n")
}

func TestProcess(t *testing.T) {
	t.Setenv("OF_THE_HOST", "1")
	f := newFixture(t)
	f.prints(runner.Job{Source: `console.log(process.env, process.cwd())`, Env: []string{"A=0", "B=", "A=1=2"}},
		"{ A: '1=2', B: '' } /workspace\n")
	f.fails(`try { process.exit(3) } finally { console.log("after") }`, 3)
	f.fails(`setInterval(() => Promise.resolve().then(() => process.exit(258)))`, 2)
	f.fails(`import process from "node:process"; process.exitCode = 4; console.warn("w"); process.stderr.write("e")`, 4, "w\ne")
}

func TestStandardInput(t *testing.T) {
	f := newFixture(t)
	binary, text := strings.Repeat("\x00\xff\n", 100_000), strings.Repeat("é😀x", 50_000)
	for source, input := range map[string]string{
		`for await (const chunk of process.stdin) process.stdout.write(chunk)`: binary,
		`import fs from "fs"; fs.writeFileSync(1, fs.readFileSync(0))`:         binary,
		`process.stdin.pipe(process.stdout)`:                                   binary,
		`let all = ""; process.stdin.setEncoding("utf8").on("data", (s) => all += s)
			.on("end", () => process.stdout.write(all))`: text,
	} {
		f.prints(runner.Job{Source: source, Stdin: strings.NewReader(input)}, input)
	}

	for _, source := range []string{
		`console.log("done")`,
		`process.stdin.resume(); setTimeout(() => { console.log("done"); process.exit() })`,
	} {
		silent, w := io.Pipe()
		f.prints(runner.Job{Source: source, Stdin: silent}, "done\n")
		_ = w.Close()
	}
}

func TestUnawaitedWorkDrains(t *testing.T) {
	f := newFixture(t)
	f.prints(runner.Job{Source: `import fs from "fs/promises";
		export default () => {
			fs.writeFile("log", "1").then(() => setTimeout(() => fs.appendFile("log", "3"), 20));
			fs.appendFile("log", "2");
		}`}, "")
	if data, err := util.ReadFile(f.view, "log"); string(data) != "123" {
		t.Errorf("the file has %q, %v", data, err)
	}
}
