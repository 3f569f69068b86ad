package filetypes

// The patterns of the types that go by two names.
const (
	csharp     = "*.cs"
	markdown   = "*.md *.markdown *.mdown *.mdwn *.mdx *.mkd *.mkdn"
	python     = "*.py *.pyi"
	typescript = "*.ts *.tsx *.cts *.mts"
)

const zsh = "*.zsh .zlogin .zlogout .zprofile .zshenv .zshrc zlogin zlogout zprofile zshenv zshrc"

// table has the patterns of each type, with spaces between them.
func table() map[string]string {
	return map[string]string{
		"asm":      "*.asm *.s *.S",
		"awk":      "*.awk",
		"bazel":    "*.bazel *.bzl *.bazelrc *.BUILD BUILD WORKSPACE",
		"c":        "*.[chH] *.[chH].in *.cats",
		"clojure":  "*.clj *.clj[csx]",
		"cmake":    "*.cmake CMakeLists.txt",
		"config":   "*.cfg *.conf *.config *.ini",
		"cpp":      "*.[ChH] *.cc *.hh *.[ch]pp *.[ch]xx *.inl *.[ChH].in *.cc.in *.hh.in *.[ch]pp.in *.[ch]xx.in",
		"cs":       csharp,
		"csharp":   csharp,
		"css":      "*.css *.scss",
		"csv":      "*.csv",
		"dart":     "*.dart",
		"diff":     "*.diff *.patch",
		"docker":   "*Dockerfile*",
		"elixir":   "*.ex *.exs *.eex *.heex *.leex",
		"elm":      "*.elm",
		"erlang":   "*.erl *.hrl",
		"fish":     "*.fish",
		"fsharp":   "*.fs *.fs[ix]",
		"go":       "*.go",
		"gradle":   "*.gradle",
		"graphql":  "*.graphql *.graphqls",
		"groovy":   "*.groovy *.gradle",
		"h":        "*.h *.hh *.hpp",
		"haskell":  "*.hs *.lhs *.hsc *.c2hs *.cpphs",
		"html":     "*.html *.htm *.ejs",
		"java":     "*.java *.jsp *.jspx *.properties",
		"jinja":    "*.jinja *.jinja2 *.j2",
		"js":       "*.js *.jsx *.cjs *.mjs *.vue",
		"json":     "*.json composer.lock",
		"jsonl":    "*.jsonl",
		"julia":    "*.jl",
		"jupyter":  "*.ipynb *.jpynb",
		"kotlin":   "*.kt *.kts",
		"less":     "*.less",
		"lock":     "*.lock package-lock.json",
		"log":      "*.log",
		"lua":      "*.lua",
		"make":     "*.mk *.mak [Mm]akefile [Mm]akefile.am [Mm]akefile.in [Gg][Nn][Uu]makefile [Gg][Nn][Uu]makefile.am [Gg][Nn][Uu]makefile.in",
		"markdown": markdown,
		"md":       markdown,
		"minified": "*.min.js *.min.css *.min.html",
		"nix":      "*.nix",
		"objc":     "*.m *.h",
		"ocaml":    "*.ml *.ml[ily]",
		"perl":     "*.pl *.pm *.t *.perl *.PL *.pl[hx]",
		"php":      "*.php *.php[34578] *.phtml",
		"protobuf": "*.proto",
		"ps":       "*.ps1 *.ps[dm]1 *.ps1xml *.cdxml",
		"py":       python,
		"python":   python,
		"r":        "*.[Rr] *.Rmd *.Rnw",
		"readme":   "README* *README",
		"rst":      "*.rst",
		"ruby":     "*.rb *.rbw *.gemspec Gemfile Rakefile config.ru .irbrc",
		"rust":     "*.rs",
		"sass":     "*.sass *.scss",
		"scala":    "*.scala *.sbt",
		"sh": "*.sh *.bash *.ksh *.csh *.tcsh *.bashrc *.kshrc *.cshrc .tcshrc .profile profile .login .logout bashrc " +
			".bash_profile .bash_login .bash_logout bash_profile bash_login bash_logout " + zsh,
		"sql":        "*.sql *.psql",
		"svelte":     "*.svelte",
		"svg":        "*.svg",
		"swift":      "*.swift",
		"tex":        "*.tex *.ltx *.bib *.cls *.sty *.dtx *.ins",
		"tf":         "*.tf *.tfvars",
		"toml":       "*.toml Cargo.lock",
		"ts":         typescript,
		"txt":        "*.txt",
		"typescript": typescript,
		"vim":        "*.vim",
		"vue":        "*.vue",
		"xml":        "*.xml *.xml.dist *.xsd *.xsl *.xslt *.xhtml *.dtd *.rng *.sch *.xjb",
		"yaml":       "*.yaml *.yml",
		"zig":        "*.zig",
		"zsh":        zsh,
	}
}
