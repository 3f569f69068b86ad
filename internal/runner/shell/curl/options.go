package curl

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// version is that of the curl which this one follows.
const version = "7.88.1"

// A call is one command line.
type call struct {
	*program.Process
	urls []string
	// outputs and uploads have a file for each URL, in order. An output of "" is named after its URL.
	outputs, uploads []string

	method, user, bearer, agent, referer, byteRange string
	headers, cookies                                []string
	data, form                                      []argument
	head, get, compressed, literalURLs, insecure    bool

	follow, httpsOnly                  bool
	maxRedirects                       int
	maxTime, connectTimeout, retryWait time.Duration
	retries                            uint
	retryAll, retryRefused             bool

	silent, showError, verbose, include bool
	failEarly, failWithBody, createDirs bool
	outputDir, headerFile, writeOut     string
}

// An argument is an option's value, where several options add to one list.
type argument struct{ option, value string }

func run(p *program.Process) int {
	c := &call{Process: p}
	flags := p.Flags()
	c.requestFlags(flags)
	c.transferFlags(flags)
	c.outputFlags(flags)
	showVersion := flags.BoolP("version", "V", false, "say which curl this is")
	if exit, done := p.Parse(flags, p.Args, exitUsage); done {
		return exit
	}
	if *showVersion {
		fmt.Fprintf(p.Stdout, "curl %s (the subset in durafs's shell backend)\nProtocols: http https\n", version)
		return 0
	}
	c.urls = append(c.urls, flags.Args()...)
	plan, err := c.plan()
	if err != nil {
		f := &failure{exit: exitUsage}
		errors.As(err, &f)
		return p.Fail(f.exit, "%v", err)
	}
	return c.fetchAll(plan)
}

func (c *call) requestFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&c.urls, "url", nil, "a `URL`, like an operand")
	f.StringVarP(&c.method, "request", "X", "", "the `METHOD`")
	f.StringArrayVarP(&c.headers, "header", "H", nil, "send a `HEADER`, or those in @FILE")
	f.StringVarP(&c.user, "user", "u", "", "log in as `USER:PASSWORD`")
	f.StringVar(&c.bearer, "oauth2-bearer", "", "log in with a `TOKEN`")
	f.StringVarP(&c.agent, "user-agent", "A", "curl/"+version, "the client's `NAME`")
	f.StringVarP(&c.referer, "referer", "e", "", "the `URL` that led here")
	f.StringArrayVarP(&c.cookies, "cookie", "b", nil, "send `NAME=VALUE`")
	f.StringVarP(&c.byteRange, "range", "r", "", "ask for the bytes `FIRST-LAST`")
	f.BoolVarP(&c.head, "head", "I", false, "ask for the headers alone")
	f.BoolVarP(&c.get, "get", "G", false, "put the data in the URL")
	f.BoolVar(&c.compressed, "compressed", false, "ask for a compressed answer, and unpack it")
	f.BoolVarP(&c.literalURLs, "globoff", "g", false, "take [] and {} in a URL as they are")
	f.StringArrayVarP(&c.uploads, "upload-file", "T", nil, "PUT a `FILE`")
	add := func(list *[]argument, option, letter, usage string) {
		f.FuncP(option, letter, usage, func(value string) error {
			*list = append(*list, argument{option, value})
			return nil
		})
	}
	add(&c.data, "data", "d", "POST `TEXT`, or @FILE without its line ends")
	add(&c.data, "data-raw", "", "POST `TEXT`, even if it starts with @")
	add(&c.data, "data-binary", "", "POST `TEXT`, or @FILE as it is")
	add(&c.data, "data-urlencode", "", "POST `NAME=TEXT` or NAME@FILE, encoded")
	add(&c.data, "json", "", "POST `JSON`, or @FILE")
	add(&c.form, "form", "F", "POST a form with `NAME=TEXT` or NAME=@FILE")
	add(&c.form, "form-string", "", "POST a form with `NAME=TEXT`, as it is")
}

func (c *call) transferFlags(f *pflag.FlagSet) {
	f.BoolVarP(&c.follow, "location", "L", false, "follow redirects")
	f.IntVar(&c.maxRedirects, "max-redirs", 50, "follow at most `N`")
	f.FuncP("max-time", "m", "give up after `SECONDS`", seconds(&c.maxTime))
	f.Func("connect-timeout", "give up connecting after `SECONDS`", seconds(&c.connectTimeout))
	f.UintVar(&c.retries, "retry", 0, "try `N` more times after a passing failure")
	f.Func("retry-delay", "wait `SECONDS` between tries", seconds(&c.retryWait))
	f.BoolVar(&c.retryAll, "retry-all-errors", false, "try again after any failure")
	f.BoolVar(&c.retryRefused, "retry-connrefused", false, "try again if nothing answers")
	f.BoolVarP(&c.insecure, "insecure", "k", false, "certificates are checked all the same")
	f.Func("proto", "with `=https`, use nothing else", func(list string) error {
		if c.httpsOnly = list == "=https"; !c.httpsOnly {
			return program.Unsupported("a list of protocols other than =https")
		}
		return nil
	})
	f.Bool("tlsv1.2", false, "use TLS 1.2 or later, as always")
	f.BoolP("disable", "q", false, "read no .curlrc, as always")
}

func (c *call) outputFlags(f *pflag.FlagSet) {
	f.FuncP("output", "o", "write to `FILE`", func(name string) error {
		if c.outputs = append(c.outputs, name); name == "" {
			return errors.New("the file's name is empty")
		}
		return nil
	})
	f.BoolFuncP("remote-name", "O", "write to a file named as in the URL", func(string) error {
		c.outputs = append(c.outputs, "")
		return nil
	})
	f.StringVar(&c.outputDir, "output-dir", "", "put those files in `FOLDER`")
	f.BoolVar(&c.createDirs, "create-dirs", false, "make the folders that they need")
	f.BoolVarP(&c.include, "include", "i", false, "write the headers too")
	f.StringVarP(&c.headerFile, "dump-header", "D", "", "write the headers to `FILE`")
	f.StringVarP(&c.writeOut, "write-out", "w", "", "print `FORMAT` after each URL")
	f.BoolVarP(&c.failEarly, "fail", "f", false, "fail for a status of 400 or more, and write no body")
	f.BoolVar(&c.failWithBody, "fail-with-body", false, "fail for it, and write the body")
	f.BoolVarP(&c.silent, "silent", "s", false, "print no errors")
	f.BoolVarP(&c.showError, "show-error", "S", false, "print them even with -s")
	f.BoolVarP(&c.verbose, "verbose", "v", false, "show the headers on standard error")
	f.BoolP("no-buffer", "N", false, "write the answer as it comes, as always")
	f.Bool("no-progress-meter", false, "show no progress, as always")
	f.BoolP("progress-bar", "#", false, "there is no terminal to show one on")
}

func seconds(d *time.Duration) func(string) error {
	return func(text string) error {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || !(n >= 0 && n < 1e9) {
			return errors.New("expected a number of seconds")
		}
		*d = time.Duration(n * float64(time.Second))
		return nil
	}
}

// check finds what is wrong with a command line before anything is sent.
func (c *call) check() error {
	methods := []bool{c.head, len(c.data) > 0 && !c.get, len(c.form) > 0, len(c.uploads) > 0}
	switch {
	case len(c.urls) == 0:
		return errors.New("no URL specified")
	case len(slices.DeleteFunc(methods, func(chosen bool) bool { return !chosen })) > 1:
		return errors.New("you can only select one HTTP request method: -I, -d, -F and -T exclude each other")
	case c.failEarly && c.failWithBody:
		return errors.New("you must select either --fail or --fail-with-body, not both")
	case c.user != "" && !strings.Contains(c.user, ":"):
		return errors.New("a run has no terminal to ask for a password on: write -u USER:PASSWORD")
	case strings.HasSuffix(c.referer, ";auto"):
		return program.Unsupported(";auto in --referer")
	case slices.ContainsFunc(c.cookies, func(cookie string) bool { return !strings.Contains(cookie, "=") }):
		return program.Unsupported("a file of cookies")
	}
	return nil
}

// textOrFile returns an option's value, or what is in the file that it names after an @.
func (c *call) textOrFile(value string) (string, error) {
	if name, isFile := strings.CutPrefix(value, "@"); isFile {
		return c.read(name)
	}
	return value, nil
}

func (c *call) read(name string) (string, error) {
	data, err := c.ReadInput(name)
	if err != nil {
		return "", fail(exitRead, "cannot read %s: %v", name, err)
	}
	return string(data), nil
}
