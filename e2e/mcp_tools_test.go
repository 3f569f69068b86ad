package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCPFileTools(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		a.gets("ls", nil, "[The folder is empty.]")
		a.gets("write", args{"path": "src/a.go", "content": "one\ntwo\nthree"}, "Wrote 13 bytes to src/a.go.")
		equal(t, "the file", a.run("fs", "cat", "ws", "src/a.go"), "one\ntwo\nthree")
		a.put("ws", "src/deep/b.ts", "Two\n")
		a.put("ws", ".git/config", "two\n")
		a.put("ws", ".env", "")

		a.gets("read", args{"path": "/workspace/src/a.go"}, "1\tone\n2\ttwo\n3\tthree\n")
		a.gets("read", args{"path": "../src/a.go", "start_line": 2, "end_line": 2}, "2\ttwo\n")
		a.gets("read", args{"path": ".env"}, "[The file is empty.]")
		a.gets("ls", args{"path": "src"}, "a.go  (13 bytes)\ndeep/\n")
		a.gets("ls", args{"path": "src/deep", "offset": nil}, "b.ts  (4 bytes)\n")
		a.gets("find", args{"type": "file"}, ".env\nsrc/a.go\nsrc/deep/b.ts\n")
		a.gets("find", args{"glob": "*.{go,ts}", "max_depth": 2}, "src/a.go\n")
		a.gets("find", args{"glob": "src/**/*.ts"}, "src/deep/b.ts\n")
		a.gets("grep", args{"pattern": "^two", "ignore_case": true}, "src/a.go:2:two\nsrc/deep/b.ts:1:Two\n")
		a.gets("grep", args{"pattern": "two", "path": ".git"}, ".git/config:1:two\n")
		a.gets("grep", args{"pattern": "o", "glob": "*.go", "files_only": true}, "src/a.go\n")
		a.gets("grep", args{"pattern": "t.o", "fixed": true}, "[No line matches.]")

		a.gets("snapshot", args{"name": "before"}, "Took snapshot before.")
		a.fails("delete", args{"path": "src/deep"}, "recursive=true")
		a.gets("delete", args{"path": "src/deep", "recursive": true}, "Deleted src/deep.")
		contains(t, "the diff", a.use("diff", args{"from": "before"}), "removed src/deep/b.ts\n", "\n-Two\n")
		undo := regexp.MustCompile(`restore (\S+)\.$`).FindStringSubmatch(a.use("restore", args{"snapshot": "before"}))[1]
		a.gets("diff", args{"from": "@before"}, "[Nothing differs.]")
		a.use("restore", args{"snapshot": undo})
		equal(t, "the folder", a.run("fs", "ls", "ws", "src"), "a.go\n")
	})
}

func TestMCPEditChangesOnlyItsMatch(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		a.succeeded(a.try(strings.NewReader("\uFEFFa = 1\r\nb = 1\r\n\xff\nend"), "fs", "put", "ws", "f", "--mode", "750"), "put")
		contains(t, "the text", a.use("read", args{"path": "f"}), "1\ta = 1\n2\tb = 1\n3\t\\xff\n", "CRLF", "byte order mark", "not UTF-8")
		a.gets("grep", args{"pattern": "^a = 1$"}, "f:1:a = 1\n")
		a.fails("edit", args{"path": "f", "old_text": "= 1", "new_text": "= 2"}, "2 times, at lines 1, 2")
		a.fails("edit", args{"path": "f", "old_text": "b  = 1", "new_text": "b = 2"}, "line 2", "white space")
		contains(t, "the diff", a.use("edit", args{"path": "f", "old_text": "1\nb = 1", "new_text": "1\nb = 2\nc = 3"}), "at line 2", "\n-b = 1\n+b = 2\n+c = 3\n")
		equal(t, "the file", a.run("fs", "cat", "ws", "f"), "\uFEFFa = 1\r\nb = 2\r\nc = 3\r\n\xff\nend")
		a.use("snapshot", args{"name": "s"})
		a.use("write", args{"path": "f", "content": "a = 1\nb = 2\n"})
		contains(t, "the diff", a.use("diff", args{"from": "s"}), "[Of these, only the removed lines end in CRLF.]\n+a = 1\n+b = 2\n")
		a.use("write", args{"path": "f", "content": "\uFEFF"})
		a.gets("read", args{"path": "f"}, "[The file is empty.]")
		contains(t, "the mode", a.run("fs", "ls", "-l", "ws"), "-rwxr-x---")
	})
}

func TestMCPReadsImagesAndOddNames(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		var picture bytes.Buffer
		must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
		a.put("ws", "picture", picture.String())
		result, err := a.call(t.Context(), "read", args{"path": "picture"})
		must(t, err)
		shown := result.Content[0].(*sdk.ImageContent)
		equal(t, "the image", shown.MIMEType+string(shown.Data), "image/png"+picture.String())
		a.put("ws", "picture", picture.String()[:picture.Len()-20])
		a.fails("read", args{"path": "picture"}, "damaged")
		a.put("ws", "picture", picture.String()+strings.Repeat("\x00", 64<<20))
		a.fails("read", args{"path": "picture"}, "more than 64 MiB")

		picture.Reset()
		must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 10, 16000))))
		a.put("ws", "picture", picture.String())
		result, err = a.call(t.Context(), "read", args{"path": "picture"})
		must(t, err)
		scaled, err := png.DecodeConfig(bytes.NewReader(result.Content[0].(*sdk.ImageContent).Data))
		must(t, err)
		equal(t, "the copy's height", scaled.Height, 8000)
		contains(t, "its note", result.Content[1].(*sdk.TextContent).Text, "10×16000", "5×8000")

		for _, name := range []string{"caf\xe9", "two\nlines", `"quoted"`, "a b%20&?#é", "-rf"} {
			a.put("ws", "odd/"+name, "found")
			a.use("delete", args{"path": strings.TrimSuffix(a.use("grep", args{"pattern": "found", "files_only": true}), "\n")})
			a.gets("ls", args{"path": "odd"}, "[The folder is empty.]")
		}
	})
}

func TestMCPErrorsNameTheNextStep(t *testing.T) {
	eachTransport(t, func(_ *testing.T, a agent) {
		a.put("ws", "dir/text", "one\n")
		a.put("ws", "binary", "\x7fELF\x00")
		a.put("ws", "dir/late", strings.Repeat("text\n", 2000)+"\x00\x01")
		a.put("ws", "dir/huge", "short\n"+strings.Repeat("x", maxResult+1)+"\n")
		a.fails("read", args{"path": "dir/huge"}, "1\tshort\n", "Line 2 has 32769 bytes", "start_line=2, column=1", "start_line=3")
		a.gets("read", args{"path": "dir/huge", "end_line": 1}, "1\tshort\n")
		if _, err := a.call(a.t.Context(), strings.Repeat("x", 2*maxResult), nil); err == nil || len(err.Error()) > maxResult || !strings.Contains(err.Error(), "grep, job, ls") {
			a.t.Errorf("a tool that is not there: %.200v", err)
		}
		a.fails("diff", nil, "no snapshot yet")
		a.use("snapshot", args{"name": "s"})
		for _, c := range []struct {
			tool string
			args args
			want string
		}{
			{"read", args{"file": "dir/text"}, "The arguments of read are: path, start_line"},
			{"read", args{"path": "dir/text", "start_line": "1"}, "start_line"},
			{"read", args{"path": "dir/text", "start_line": -1}, "minimum"},
			{"read", args{"path": "dir/text", "start_line": 2}, "the file has 1 lines"},
			{"read", args{"path": "dir/text", "start_line": 2, "end_line": 1}, "before start_line"},
			{"read", args{"path": "dir/text", "column": 9}, "has 3 bytes"},
			{"read", args{"path": "missing"}, "ls or find"},
			{"read", args{"path": strings.Repeat("x", 40<<10)}, "the limit is"},
			{"restore", args{"snapshot": strings.Repeat("x", 40<<10)}, "name one of them"},
			{"read", args{"path": "dir"}, "ls lists a folder"},
			{"read", args{"path": "binary"}, "binary file"},
			{"read", args{"path": "dir/late", "start_line": 2000}, "line 2001 has NUL bytes"},
			{"grep", args{"path": "binary", "pattern": "ELF"}, "binary file"},
			{"write", args{"path": "dir/text"}, "content"},
			{"write", args{"path": "dir/text", "content": nil}, "content"},
			{"write", args{"path": "dir", "content": strings.Repeat("x", 3<<20)}, "name a file"},
			{"write", args{"path": "dir/text/below", "content": strings.Repeat("x", 3<<20)}, "not a folder"},
			{"edit", args{"path": "dir/text", "old_text": "one"}, "new_text"},
			{"edit", args{"path": "binary", "old_text": "ELF", "new_text": ""}, "binary"},
			{"delete", args{"path": "", "recursive": true}, "root"},
			{"delete", args{"path": "/workspace", "recursive": true}, "root"},
			{"ls", args{"offset": 9}, "the whole result has 2 lines"},
			{"find", args{"glob": "*.{go"}, "close each"},
			{"find", args{"type": "folder"}, "dir"},
			{"grep", args{"pattern": "f("}, "fixed string"},
			{"snapshot", args{"name": "s"}, "another name"},
			{"snapshot", args{"name": "a b"}, "letters"},
			{"restore", args{"snapshot": "main"}, "name one of them: @s"},
			{"exec", args{"source": "true", "backend": "native"}, "shell js"},
		} {
			a.fails(c.tool, c.args, c.want)
		}
		a.gets("diff", args{"from": "s"}, "[Nothing differs.]")
	})
}

// whole follows the notes of a result that is cut, and returns all its parts as one.
func (a agent) whole(tool string, arguments args) string {
	a.t.Helper()
	note := regexp.MustCompile(`\[There is more: .*?(offset|start_line)=(\d+).*\]$`)
	var all strings.Builder
	for arguments, cut := maps.Clone(arguments), false; ; cut = true {
		text := a.use(tool, arguments)
		found := note.FindStringSubmatch(text)
		if found == nil {
			equal(a.t, "whether the result of "+tool+" was cut", cut, true)
			return all.String() + text
		}
		all.WriteString(strings.TrimSuffix(text, found[0]))
		arguments[found[1]], _ = strconv.Atoi(found[2])
	}
}

func TestMCPResultsLeadToTheRest(t *testing.T) {
	t.Parallel()
	a := newUser(t).stdioAgent("ws")
	a.use("snapshot", args{"name": "empty"})
	each := func(format string) (all string) {
		for i := 1; i <= 400; i++ {
			all += fmt.Sprintf(format, fmt.Sprintf("%0200d", i), i)
		}
		return all
	}
	a.put("ws", "list", each("%[1]s\n"))
	contains(t, "the diff", a.whole("diff", args{"from": "empty"}), each("+%[1]s\n"))
	equal(t, "the text", a.whole("read", args{"path": "list"}), each("%[2]d\t%[1]s\n"))
	equal(t, "the matches", a.whole("grep", args{"pattern": "0"}), each("list:%[2]d:%[1]s\n"))
	for name := range strings.FieldsSeq(each("%[1]s ")) {
		writeFile(t, a.path("many", name), "")
	}
	a.run("import", "ws", "many", "many")
	equal(t, "the listing", a.whole("ls", args{"path": "many"}), each("%[1]s  (0 bytes)\n"))
	equal(t, "the paths", a.whole("find", args{"path": "many"}), each("many/%[1]s\n"))

	long := strings.Repeat("é€", 9000) + "needle" + strings.Repeat("é€", 9000)
	a.put("ws", "long", "short\n"+long+"\r\n")
	note, pieces := regexp.MustCompile(`^2\t(.*?)(?:\[… \d+ more bytes: read with start_line=2, column=(\d+)\])?\n`), ""
	for next := (args{"path": "long", "start_line": 2, "column": 1}); next["column"] != 0; {
		found := note.FindStringSubmatch(a.use("read", next))
		pieces += found[1]
		next["column"], _ = strconv.Atoi(found[2])
	}
	equal(t, "the long line", pieces, long)
	contains(t, "its match", a.use("grep", args{"pattern": "needle"}), "€needleé", "start_line=2, column=")
	contains(t, "its diff", a.use("edit", args{"path": "long", "old_text": "needle", "new_text": each("%[1]s\n")}), "its diff is cut")

	for _, before := range []int{100 << 10, 3 << 20} {
		a.put("ws", "far", "\uFEFF"+strings.Repeat("é", before/2)+"needle\n")
		contains(t, "a far match", a.use("grep", args{"pattern": "needle", "path": "far"}), fmt.Sprintf("start_line=1, column=%d]", before+1))
		contains(t, "its text", a.use("read", args{"path": "far", "column": before + 1}), "1\tneedle\n")
	}

	a.put("ws", "stray", strings.Repeat(strings.Repeat("\xff", 20000)+"\n", 9))
	for _, arguments := range []args{{"path": "stray"}, {"path": "stray", "column": 2}} {
		contains(t, "stray bytes", a.use("read", arguments), "more bytes")
	}
	contains(t, "a run's output", a.use("exec", args{"source": "cat stray"}), "is left out")
	contains(t, "a run's output", a.use("exec", args{"source": "seq 50000"}), "1\n2\n3\n", "is saved as", "50000\n[exit status 0]")
	contains(t, "a run's result", a.use("exec", args{"backend": "js", "source": `export default () => "x".repeat(1e5)`}), "return less")
}

func TestMCPAgentsUndoTheirStepsAndTakeOthersWork(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.put("ws", "f", "1\n2\n3\n")
	u.run("fork", "ws", "a")
	u.run("fork", "ws", "b")
	a, b := u.stdioAgent("ws:a"), u.stdioAgent("ws:b")
	for i, each := range []agent{a, b} {
		each.use("edit", args{"path": "f", "old_text": []string{"1", "3"}[i], "new_text": []string{"a", "b"}[i]})
		each.use("snapshot", args{"name": "before"})
	}
	b.use("write", args{"path": "g", "content": "g"})
	b.use("exec", args{"source": "rm f"})
	b.fails("edit", args{"path": "f", "old_text": "2", "new_text": ""})
	contains(t, "the undo", b.use("undo", nil), "rm f")
	contains(t, "the next", b.use("undo", nil), "tool write: g")
	b.use("undo", args{"redo": true})
	contains(t, "the diff", b.use("diff", args{"from": "before", "names_only": true}), "added g")
	b.use("restore", args{"snapshot": "before"})
	equal(t, "b's own snapshot", u.run("fs", "cat", "ws:b", "f"), "1\n2\nb\n")

	u.run("apply", "ws:a")
	contains(t, "the update", b.use("update", nil), "merged f")
	contains(t, "the review", b.use("review", nil), " a\n 2\n-3\n+b")
	u.put("ws", "f", "a\n2\nmain\n")
	b.fails("update", nil, "markers=true", "main")
	contains(t, "with markers", b.use("update", args{"markers": true}), "marked in the file")

	u.run("delete", "ws:b")
	b.fails("undo", nil, "undelete")
	u.run("undelete", "ws:b")
	contains(t, "the file", b.use("read", args{"path": "f"}), "<<<<<<< b")
}

func TestMCPMakesSeveralEditsOrNone(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		const start = "a = old\r\nb = old\nc = 1\r\n"
		a.use("write", args{"path": "f", "content": start})
		edit := args{"path": "f", "old_text": "old", "new_text": "new\n#", "replace_all": true, "more": []args{{"old_text": "c = 2", "new_text": "c = 3"}}}
		a.fails("edit", edit, "no edit was made", "number 2", "not in the file")
		equal(t, "the file", a.run("fs", "cat", "ws", "f"), start)
		edit["more"] = []args{{"old_text": "#\nc = 1", "new_text": "c = 3"}}
		a.use("edit", edit)
		equal(t, "the file", a.run("fs", "cat", "ws", "f"), "a = new\r\n#\r\nb = new\nc = 3\r\n")
	})
}

func TestMCPHelpsWithNamesThatAreNearlyRight(t *testing.T) {
	eachTransport(t, func(t *testing.T, a agent) {
		a.use("write", args{"path": "Docs/Shot 1.02\u202fPM.txt", "content": "pixels"})
		a.use("write", args{"path": "app/[id]/page.tsx", "content": "route"})
		a.fails("read", args{"path": "Docs/Shot 1.02 PM.txt"}, `Docs/"Shot 1.02\u202fPM.txt"`)
		a.gets("read", args{"path": `Docs/"Shot 1.02\u202fPM.txt"`}, "1\tpixels\n")
		a.fails("ls", args{"path": "docs/deep/er"}, "a name like it: Docs")
		a.fails("edit", args{"path": "app/[id]/page.ts", "old_text": "a", "new_text": "b"}, "app/[id]/page.tsx")
		a.gets("grep", args{"pattern": "route", "glob": "app/[id]/*.tsx"}, "app/[id]/page.tsx:1:route\n")
		for path, noted := range map[string]bool{"/tmp/x": true, "~/x": true, "tmp/y": false, "/workspace/tmp/z": false, "/src/x": false} {
			equal(t, "a note on "+path, strings.Contains(a.use("write", args{"path": path, "content": ""}), "inside the workspace"), noted)
		}
	})
}
