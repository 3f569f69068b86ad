package rawtext

import "strings"

// ShellWord quotes any text, so that a shell takes it as one word.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
