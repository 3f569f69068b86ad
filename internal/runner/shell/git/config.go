package git

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

func runConfig(r *repo, args []string) error {
	flags := r.p.Flags()
	flags.SetInterspersed(false)
	action := ""
	for _, name := range []string{"get", "get-all", "get-regexp", "add", "replace-all", "unset", "unset-all", "remove-section", "list"} {
		onFlag(flags, name, choose(name == "list", "l", ""), "what to do", func() { action = name })
	}
	global := flags.Bool("global", false, "use ~/.gitconfig")
	local := flags.Bool("local", false, "use the repository's file")
	file := flags.StringP("file", "f", "", "use this file")
	asBool := flags.Bool("bool", false, "print true or false")
	if err := cmp.Or(r.parse(flags, args), r.find()); err != nil {
		return err
	}
	action = cmp.Or(action, choose(flags.NArg() == 2, "set", "get"))
	if operands := map[string]int{"set": 1, "add": 1, "replace-all": 1, "list": -1}[action] + 1; flags.NArg() != operands {
		return usage("config [--global | --local | -f <file>] [--get | --add | --unset | --list | ...] <name> [<value>]")
	}
	reads := slices.Contains([]string{"get", "get-all", "get-regexp", "list"}, action)
	var err error
	switch {
	case *global:
		*file = r.globalConfig()
	case *file != "":
		*file = r.abs(*file)
	case reads && !*local:
		err = r.loadSettings()
		return cmp.Or(err, r.printSettings(r.settings, action, flags.Arg(0), *asBool))
	case r.gitDir == "":
		return fatal("not in a git directory")
	default:
		*file = r.own("config")
	}
	if !reads {
		return r.editSettings(*file, configEdit(action, flags.Arg(0), flags.Arg(1)))
	}
	all, err := r.readSettings(*file, 0)
	return cmp.Or(err, r.printSettings(all, action, flags.Arg(0), *asBool))
}

func (r *repo) printSettings(all settings, action, operand string, asBool bool) error {
	between := map[string]string{"list": "=", "get-regexp": " "}[action]
	if between == "" {
		key, err := canonicalKey(operand)
		if err != nil {
			return err
		}
		if all = all.named(key); action == "get" {
			all = all[max(0, len(all)-1):]
		}
	} else {
		pattern, err := regexp.Compile("(?i)" + operand)
		if err != nil {
			return fail(6, "error: invalid key pattern: %s", operand)
		}
		all = slices.DeleteFunc(all, func(s setting) bool { return !pattern.MatchString(s.key) })
	}
	for _, s := range all {
		value := choose(asBool, strconv.FormatBool(s.isOn()), s.value)
		r.printf("%s\n", hideCredentials(choose(between == "", "", s.key+choose(s.bare, "", between))+value))
	}
	return choose[error](len(all) == 0 && action != "list", failure{exit: 1}, nil)
}

func configEdit(action, key, value string) settingsEdit {
	return func(text string, lines settings) (string, error) {
		canonical, err := canonicalKey(key + choose(action == "remove-section", ".x", ""))
		count := len(lines.named(canonical))
		remove := removing(func(s setting) bool { return s.key == canonical })
		switch {
		case err != nil:
			return "", err
		case action == "remove-section" && lines.named(sectionOf(canonical)) == nil:
			return "", fatal("no such section: %s", key)
		case action == "remove-section":
			return removingSection(sectionOf(canonical))(text, lines)
		case action == "add":
			return adding(key, value)(text, lines)
		case action == "replace-all" && count > 1:
			text, _ = remove(text, lines)
			lines, _ = parseSettings(text) // only whole lines have gone
			fallthrough
		case action == "set" || action == "replace-all":
			return assigning(key, value)(text, lines)
		case count == 0:
			return "", failure{exit: 5}
		case count > 1 && action == "unset":
			return "", fail(5, "warning: %s has multiple values", key)
		}
		return remove(text, lines)
	}
}
