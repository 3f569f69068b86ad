package shell

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ewhauser/gbash/commands"
	"github.com/ewhauser/gbash/shell/analysis"
	"github.com/ewhauser/gbash/shell/syntax"
)

const (
	// jobVariable has the $BASHPID of the background job that a subshell belongs to.
	jobVariable = "__job"
	// functionsVariable has the text of the exported functions.
	functionsVariable = "__functions"
)

// A rewriter changes what gbash would run wrongly into what it runs rightly, just before it first runs. So it
// reaches sourced files, eval and nested scripts too.
type rewriter struct {
	mu   sync.Mutex // guards done and the statements, which jobs share
	done map[*syntax.Stmt]bool
}

// Observe implements analysis.Observer.
func (r *rewriter) Observe(ctx analysis.Context, event analysis.Event) {
	if _, entering := event.(analysis.StatementEnter); !entering {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	stmt := ctx.Statement()
	if stmt.Cmd == nil || r.done[stmt] {
		return
	}
	_, simple := stmt.Cmd.(*syntax.CallExpr)
	_, subshell := stmt.Cmd.(*syntax.Subshell)
	if ctx.ControlFlow().InFunction && (subshell || stmt.Background) {
		exitForReturn(stmt.Cmd)
	}
	if simple && strings.Contains(ctx.Source(stmt.Cmd), "&") {
		r.done[stmt] = awaitSubstitutions(stmt.Cmd)
	}
	if stmt.Background && !simple {
		r.done[stmt] = true
		markJob(stmt)
	} else if names := exportedFunctions.FindStringSubmatch(ctx.Source(stmt.Cmd)); names != nil {
		r.done[stmt] = true
		setBody(stmt, parse("export "+functionsVariable+`="${`+functionsVariable+`-}`+"\n$(declare -f"+names[1]+`)"`))
	}
}

var exportedFunctions = regexp.MustCompile(`^(?:export -f|declare -fx|declare -xf)((?: +[\w:.-]+)+)$`)

// parse reads a script of our own, which has no fault.
func parse(script string) []*syntax.Stmt {
	file, _ := syntax.NewParser().Parse(strings.NewReader(script), "")
	return file.Stmts
}

func setBody(stmt *syntax.Stmt, body []*syntax.Stmt) {
	stmt.Cmd = &syntax.Block{Lbrace: stmt.Cmd.Pos(), Rbrace: stmt.Cmd.End(), Stmts: body}
}

// markJob has a job set jobVariable, which its subshells inherit. It makes "( … ) &" one shell and not two, as bash
// does, so that the job has the traps that are set in it.
func markJob(stmt *syntax.Stmt) {
	body := []*syntax.Stmt{{Position: stmt.Position, Cmd: stmt.Cmd}}
	if subshell, ok := stmt.Cmd.(*syntax.Subshell); ok {
		body = subshell.Stmts
	}
	setBody(stmt, append(parse(jobVariable+"=$BASHPID"), body...))
}

// exitForReturn makes a return end only the subshell that it is in. In gbash it ends the function around that too.
func exitForReturn(subshell syntax.Node) {
	syntax.Walk(subshell, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "return" {
			call.Args[0].Parts = []syntax.WordPart{&syntax.Lit{ValuePos: call.Pos(), ValueEnd: call.Args[0].End(), Value: "exit"}}
		}
		_, declares := node.(*syntax.FuncDecl)
		return !declares
	})
}

// awaitSubstitutions has $(…) wait for the jobs that write to it, and says whether there are any.
func awaitSubstitutions(cmd syntax.Node) (found bool) {
	writes := func(stmt *syntax.Stmt) bool { return stmt.Background && len(stmt.Redirs) == 0 }
	syntax.Walk(cmd, func(node syntax.Node) bool {
		if substitution, ok := node.(*syntax.CmdSubst); ok && slices.ContainsFunc(substitution.Stmts, writes) {
			substitution.Stmts, found = append(substitution.Stmts, parse("wait")...), true
		}
		return true
	})
	return found
}

// mendBash gives bash -c the exported functions.
func mendBash(bash commands.CommandFunc) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		i := slices.IndexFunc(inv.Args, func(arg string) bool {
			return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "c")
		})
		if inv.Env[functionsVariable] != "" && i >= 0 && i+1 < len(inv.Args) {
			inv.Args[i+1] = `eval "$` + functionsVariable + `"; ` + inv.Args[i+1]
		}
		return bash(ctx, inv)
	}
}
