package git

import (
	"bytes"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/gitignore"
	"github.com/durafs/durafs/internal/runner/shell/program"
)

// attributes reads .gitattributes files as it needs them.
type attributes struct {
	r      *repo
	coming snapshot // what a checkout is about to write, which counts before the work tree
	files  map[string][]attributeLine
}

type attributeLine struct {
	pattern *gitignore.Rules
	words   []string
}

// The values of an attribute that is named alone, and after a minus.
const (
	attributeOn  = "\x00on"
	attributeOff = "\x00off"
)

func (r *repo) newAttributes(coming snapshot) *attributes {
	return &attributes{r, coming, map[string][]attributeLine{}}
}

func (a *attributes) lines(file string) (all []attributeLine, err error) {
	all, known := a.files[file]
	if known {
		return all, nil
	}
	var data []byte
	if e, changes := a.coming[strings.TrimPrefix(file, a.r.top+"/")]; !changes {
		data, err = a.r.read(file)
	} else if e.exists() {
		data, err = a.r.objects.blob(e.id)
	}
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0][0] == '#' || words[0][0] == '!' {
			continue
		}
		if words[0][0] == '"' || strings.HasPrefix(words[0], "[attr]") {
			return nil, program.Unsupported("macros and quoted patterns in %s", file)
		}
		pattern, err := gitignore.OfGit([]byte(words[0]))
		if err != nil {
			return nil, pathError(file, err)
		}
		all = append(all, attributeLine{pattern, words[1:]})
	}
	a.files[file] = all
	return all, nil
}

// of gives the attributes that a path has.
func (a *attributes) of(name string) (map[string]string, error) {
	type source struct{ file, name string }
	sources := []source{{a.r.sharedFile("core.attributesfile", "attributes"), name}}
	if a.r.top != "" {
		for _, dir := range slices.AppendSeq([]string{""}, parents(name)) {
			sources = append(sources, source{a.r.top + "/" + join(dir, ".gitattributes"), name[len(join(dir, "")):]})
		}
	}
	values := map[string]string{}
	for _, s := range append(sources, source{a.r.own("info/attributes"), name}) {
		lines, err := a.lines(s.file)
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			if _, matched := line.pattern.Match(s.name, false); matched {
				line.apply(values)
			}
		}
	}
	return values, nil
}

func (l attributeLine) apply(values map[string]string) {
	for _, word := range l.words {
		switch key, value, hasValue := strings.Cut(word, "="); {
		case word == "binary":
			values["text"], values["diff"] = attributeOff, attributeOff
		case word[0] == '-':
			values[word[1:]] = attributeOff
		case word[0] == '!':
			delete(values, word[1:])
		default:
			values[key] = choose(hasValue, value, attributeOn)
		}
	}
}

// A conversion is how a file's line endings differ from its blob's.
type conversion struct {
	text  bool // the blob has LF
	guess bool // but only if the content looks like text
	crlf  bool // the file is written with CRLF
}

func (a *attributes) conversion(name string) (conversion, error) {
	values, err := a.of(name)
	if err != nil {
		return conversion{}, err
	}
	for _, key := range []string{"filter", "ident", "working-tree-encoding", "crlf"} {
		if value := values[key]; value != "" && (value != attributeOff || key == "crlf" && values["text"] == "") {
			return conversion{}, program.Unsupported("git's attribute %s%s (on %q)", key, choose(value[0] == 0, "", "="+value), name)
		}
	}
	settings, text, eol := a.r.settings, values["text"], values["eol"]
	auto := settings.isOn("core.autocrlf", false)
	crlf := choose(auto, settings.get("core.autocrlf") != "input", settings.get("core.eol") == "crlf")
	return conversion{
		text:  text != attributeOff && (text != "" || eol != "" || auto),
		guess: text == "auto" || text == "" && eol == "",
		crlf:  eol == "crlf" || eol == "" && crlf,
	}, nil
}

// looksLikeText is git's guess: no NUL, no CR but before LF, and few control characters.
func looksLikeText(data []byte) bool {
	printable, control := 0, 0
	for i, b := range data {
		switch {
		case b == 0, b == '\r' && !bytes.HasPrefix(data[i:], []byte("\r\n")):
			return false
		case b == '\r', b == '\n', b == 0x1a && i == len(data)-1:
		case b == 0x7f, b < ' ' && !strings.ContainsRune("\b\t\x1b\f", rune(b)):
			control++
		default:
			printable++
		}
	}
	return printable/128 >= control
}

func hasCRLF(data []byte) bool { return bytes.Contains(data, []byte("\r\n")) }

// toBlob converts a file's content. A guess leaves alone a file that was staged with CRLF.
func (c conversion) toBlob(data []byte, staged func() ([]byte, error)) ([]byte, error) {
	if !c.text || !hasCRLF(data) {
		return data, nil
	}
	if c.guess {
		if old, err := staged(); err != nil || !looksLikeText(data) || hasCRLF(old) && looksLikeText(old) {
			return data, err
		}
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), nil
}

func (c conversion) toFile(data []byte) []byte {
	if !c.text || !c.crlf || c.guess && (hasCRLF(data) || !looksLikeText(data)) {
		return data
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
}
