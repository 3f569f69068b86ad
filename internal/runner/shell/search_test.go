package shell_test

import "testing"

func TestGrepSurvivesAnyOptions(t *testing.T) {
	survives(t, "grep", `-E -F -P -e -f -o -v -w -x -z -c -L -A1 -2 -n1 -m -m1 -r -I --color=always --include -- - 0 e e* ^ \( ( [ . bin src zero bare`)
}

func TestRgSurvivesAnyOptions(t *testing.T) {
	survives(t, "rg", `-U -U -Uo -UP -o -v -w -x -c -C1 -r$1 -rX -M2 --max-columns-preview --vimgrep --trim --json -p --crlf --null-data -g -t
		--passthru e\n (\s*) $ ^ x* (?s).* e\n\K (?<=(e\n))t (?=(.\n.)) { [ \ bin src bare crlf`)
}
