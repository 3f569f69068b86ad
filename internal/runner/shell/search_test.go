package shell_test

import (
	"testing"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/runner"
)

func TestSearchesGoOnPastWhatTheyCannotRead(t *testing.T) {
	r := newRig(t)
	r.expect(t, "chmod 755 .; mkdir -p d/locked; echo x > d/open; echo x > d/secret; : > d/void; chmod 0 d/locked d/secret d/void", result{})
	r.view = billyfs.New(r.tree, billyfs.Options{SeenAt: runner.Root, Cred: &billyfs.Cred{UID: 4242, GID: 4242}})
	denied := func(before, after string) (lines string) {
		for _, name := range []string{"d/locked", "d/secret", "d/void"} {
			lines += before + name + ": Permission denied" + after + "\n"
		}
		return lines
	}
	r.expect(t, "grep -r x d", result{"d/open:x\n", denied("grep: ", ""), 2})
	r.expect(t, "grep -rs x d", result{"d/open:x\n", "", 2})
	r.expect(t, "rg x d", result{"d/open:x\n", denied("", " (os error 13)"), 2})
	r.expect(t, "find d", result{"d\nd/locked\nd/open\nd/secret\nd/void\n", "find: ‘d/locked’: Permission denied\n", 1})
	r.expect(t, "find d/open -delete", result{"", "find: cannot delete ‘d/open’: Permission denied\n", 1})
	r.expect(t, "tree -di d", result{"d\nlocked  [error opening dir]\n\n2 directories\n", "", 2})
}

func TestTreeReadsGitignoreAsGitDoes(t *testing.T) {
	newRig(t).expect(t, "mkdir -p src/build; touch src/a; echo build/ > .gitignore; tree -i --gitignore --noreport", result{stdout: ".\nsrc\na\n"})
}

func TestGrepSurvivesAnyOptions(t *testing.T) {
	survives(t, "grep", `-E -F -P -e -f -o -v -w -x -z -c -L -A1 -2 -n1 -m -m1 -r -I --color=always --include -- - 0 e e* ^ \( ( [ . bin src zero bare`)
}

func TestRgSurvivesAnyOptions(t *testing.T) {
	survives(t, "rg", `-U -U -Uo -UP -o -v -w -x -c -C1 -r$1 -rX -M2 --max-columns-preview --vimgrep --trim --json -p --crlf --null-data -g -t
		--passthru e\n (\s*) $ ^ x* (?s).* e\n\K (?<=(e\n))t (?=(.\n.)) { [ \ bin src bare crlf`)
}
