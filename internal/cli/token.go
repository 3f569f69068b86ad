package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/tokens"
)

func (a *app) tokenCommand() *cobra.Command {
	group := &cobra.Command{
		Use:   "token COMMAND",
		Short: "Manage the tokens of clients on the network",
		Long: `Manage tokens. A token is a secret that lets a client use some workspaces of a
daemon started with 'durafs serve --listen'.

These commands act on this machine, even if DURAFS_SERVER is set. The daemon
need not be running. If it is, a change takes effect at once. With the flag
--server they act on that server, and DURAFS_TOKEN needs the scope admin.`,
	}
	group.AddCommand(a.createTokenCommand(), a.addJSONFlag(&cobra.Command{
		Use:               "list",
		Short:             "List the tokens",
		Example:           `  durafs token list`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(a.listTokens),
	}), &cobra.Command{
		Use:   "revoke ID",
		Short: "Revoke a token",
		Long: `Revoke a token, so that it admits nobody. The tokens that it has made end with
it. 'durafs token list' shows the ID of each token.`,
		Example:           `  durafs token revoke 3f9a1c0b7e42`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(a.revokeToken),
	})
	needSubcommand(group)
	return group
}

func (a *app) createTokenCommand() *cobra.Command {
	var r tokens.Request
	var scopes []string
	var readOnly bool
	cmd := &cobra.Command{
		Use:   "create WORKSPACE...",
		Short: "Make a token, and print its secret",
		Long: `Make a token for the workspaces that you name, which need not exist yet. Give
'acme-*' to cover every name that starts so, or '*' for all. The secret is
printed once, and cannot be shown again.

The scopes say what the token may do:

  read      read files and history; every token has it
  write     change files
  exec      run code, on the backends that --backend and --offer name
  history   take snapshots, fork, restore, merge and delete branches
  admin     make and delete workspaces, and manage tokens

With no flags but --read-only, --backend and --offer, a token has no scopes, and
may do all of that except manage tokens. Any other flag gives it scopes: by
default read and write, and exec if it has a backend.`,
		Example: `  export DURAFS_TOKEN=$(durafs token create demo)
  durafs token create demo --branch try --backend shell --expires-in 1h
  durafs token create 'acme-*' --scope write,history,admin --tenant acme`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = a.action(func(ctx context.Context, names []string) error {
		if err := checkTokenFlags(cmd, r); err != nil {
			return err
		}
		r.Workspaces = names
		for _, scope := range scopes {
			r.Scopes = append(r.Scopes, tokens.Scope(scope))
		}
		made, err := a.createToken(ctx, r, readOnly)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(made)
		}
		a.printf("%s\n", made.Secret)
		return nil
	})
	flags := cmd.Flags()
	flags.BoolVar(&readOnly, "read-only", false, "let the token read, but change nothing")
	flags.StringSliceVar(&r.Backends, "backend", []string{}, "let the token run code on the backend with this `ID`; may be repeated")
	flags.StringSliceVar(&r.Offers, "offer", []string{}, "let the token offer a sandbox as the remote backend with this `ID`; may be repeated")
	flags.StringSliceVar(&scopes, "scope", nil, "give the token these `scopes`, with commas between")
	completeFlag(cmd, "scope", "read", "write", "exec", "history", "admin")
	flags.StringVar(&r.Branch, "branch", "", "let the token reach only the branch with this `name`")
	flags.StringVar((*string)(&r.Folder), "folder", "", "let the token reach only the folder at this `path`, which it sees as the root")
	flags.DurationVar(&r.ExpiresIn.Duration, "expires-in", 0, "end the token after this `duration`, such as 24h")
	flags.StringVar(&r.Tenant, "tenant", "", "count the token's use together with that of others of this `name`")
	flags.IntVar(&r.Limits.Runs, "max-runs", 0, "refuse a run while the tenant has this `number` under way")
	flags.IntVar(&r.Limits.Requests, "max-requests", 0, "refuse a request while the tenant has this `number` under way")
	flags.IntVar(&r.Limits.RequestsPerSecond, "max-rate", 0, "refuse the tenant's requests past this `number` in a second")
	return a.addJSONFlag(cmd)
}

// checkTokenFlags refuses a flag that was to narrow the token and would not, as from a variable that is not set.
func checkTokenFlags(cmd *cobra.Command, r tokens.Request) error {
	flags := cmd.Flags()
	for _, name := range []string{"scope", "branch", "folder", "tenant", "max-runs", "max-requests", "max-rate"} {
		if flags.Changed(name) && slices.Contains([]string{"", "[]", "0"}, flags.Lookup(name).Value.String()) {
			return usagef("--%s needs a value that narrows the token: give one, or leave the flag out", name)
		}
	}
	switch {
	case flags.Changed("expires-in") && r.ExpiresIn.Duration <= 0:
		return usagef("--expires-in must be above 0")
	case flags.Changed("scope") && flags.Changed("read-only"):
		return usagef("--scope and --read-only exclude each other: for a token that only reads, give --scope read")
	}
	return nil
}

func (a *app) createToken(ctx context.Context, r tokens.Request, readOnly bool) (tokens.Made, error) {
	if r.Plain() && a.daemon.Server == "" {
		return a.storeToken(tokens.Token{Workspaces: r.Workspaces, ReadOnly: readOnly, Backends: r.Backends, Offers: r.Offers})
	}
	if len(r.Scopes) == 0 {
		r.Scopes = r.DefaultScopes(readOnly)
	}
	token, err := r.Token(time.Now())
	if err != nil {
		return tokens.Made{}, usageError{err}
	}
	if a.daemon.Server == "" {
		return a.storeToken(token)
	}
	c, err := a.daemon.Connect(ctx)
	if err != nil {
		return tokens.Made{}, err
	}
	return c.CreateToken(ctx, r)
}

func (a *app) storeToken(token tokens.Token) (made tokens.Made, _ error) {
	if err := token.Validate(); err != nil {
		return made, usageError{err}
	}
	home, err := a.daemon.Home()
	if err != nil {
		return made, err
	}
	made.Secret, made.Token, err = home.Tokens().Create(token)
	return made, err
}

func (a *app) revokeToken(ctx context.Context, args []string) error {
	if a.daemon.Server != "" {
		c, err := a.daemon.Connect(ctx)
		if err != nil {
			return err
		}
		return c.RevokeToken(ctx, args[0])
	}
	home, err := a.daemon.Home()
	if err != nil {
		return err
	}
	return home.Tokens().Revoke(args[0])
}

func (a *app) knownTokens(ctx context.Context) ([]tokens.Token, error) {
	if a.daemon.Server != "" {
		c, err := a.daemon.Connect(ctx)
		if err != nil {
			return nil, err
		}
		return c.Tokens(ctx)
	}
	home, err := a.daemon.Home()
	if err != nil {
		return nil, err
	}
	list, damaged, err := home.Tokens().List()
	for _, problem := range damaged {
		a.warn(problem.Error())
	}
	return list, err
}

func (a *app) listTokens(ctx context.Context, _ []string) error {
	list, err := a.knownTokens(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(list)
	}
	rows := [][]string{{"ID", "CREATED", "MAY", "WORKSPACES", "BACKENDS", "OFFERS"}}
	withTerms := slices.ContainsFunc(list, func(t tokens.Token) bool { return len(termsOf(t)) > 0 })
	if withTerms {
		rows[0] = append(rows[0], "TERMS")
	}
	for _, t := range list {
		row := []string{cell(rawtext.String(t.ID)), t.Created.Local().Format(time.DateTime), rightsOf(t), words(t.Workspaces), words(t.Backends), words(t.Offers)}
		if withTerms {
			row = append(row, cmp.Or(strings.Join(termsOf(t), ", "), "-"))
		}
		rows = append(rows, row)
	}
	a.printTable(rows)
	return nil
}

func rightsOf(t tokens.Token) string {
	var scopes []string
	for _, scope := range t.Scopes {
		scopes = append(scopes, string(scope))
	}
	switch {
	case scopes != nil:
		return cell(rawtext.String(strings.Join(scopes, ",")))
	case t.ReadOnly:
		return "read"
	}
	return "read and write"
}

// termsOf lists what else narrows a token.
func termsOf(t tokens.Token) (terms []string) {
	add := func(applies bool, format string, value any) {
		if applies {
			terms = append(terms, fmt.Sprintf(format, value))
		}
	}
	add(t.Branch != "", "branch %s", cell(rawtext.String(t.Branch)))
	add(t.Folder != "", "folder %s", cell(t.Folder))
	add(!t.Expires.IsZero(), "until %s", t.Expires.Local().Format(time.DateTime))
	add(t.Tenant != "", "tenant %s", cell(rawtext.String(t.Tenant)))
	add(t.Limits.Runs > 0, "max-runs %d", t.Limits.Runs)
	add(t.Limits.Requests > 0, "max-requests %d", t.Limits.Requests)
	add(t.Limits.RequestsPerSecond > 0, "max-rate %d", t.Limits.RequestsPerSecond)
	add(t.Parent != "", "made by %s", cell(rawtext.String(t.Parent)))
	return terms
}

func words(list []string) string { return cell(rawtext.String(cmp.Or(strings.Join(list, " "), "-"))) }
