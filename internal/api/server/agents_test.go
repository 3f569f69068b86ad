package server

import (
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/mcp"
	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/tokens"
)

func TestAnAgentHearsOnlyOfToolsThatItsTokenAllows(t *testing.T) {
	direct, ws := newRemote(t)
	mustCall(t, direct, "POST /fork?name=b")
	call := callerOf(NewRemoteHandler(oneWorkspace{ws: ws, runner: &runner.Runner{}}, new(mcp.HTTP).Serve, spelledToken))
	write, history := []tokens.Scope{tokens.ScopeWrite}, []tokens.Scope{tokens.ScopeWrite, tokens.ScopeHistory}
	for tools, token := range map[string]tokens.Token{
		"write diff review snapshot restore undo update": {},
		"write diff snapshot restore undo":               {Scopes: history, Branch: "b"},
		"write diff review":                              {Scopes: write},
		"write":                                          {Scopes: write, Folder: "/f"},
	} {
		token.Workspaces = []string{"demo"}
		ask := func(message string) string {
			return call(spell(token), "POST", demo+":b/mcp", `{"jsonrpc": "2.0", "id": 1, `+message+`}`,
				"Content-Type", "application/json", "Accept", "application/json, text/event-stream").Body.String()
		}
		list := ask(`"method": "tools/list"`)
		var offered []string
		for _, tool := range strings.Fields("write diff review snapshot restore undo update") {
			if strings.Contains(list, `"name":"`+tool+`"`) {
				offered = append(offered, tool)
			}
		}
		expect.Equal(t, "the tools", strings.Join(offered, " "), tools)
		hello := ask(`"method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}`)
		expect.Equal(t, "an undo is promised, with "+tools, strings.Contains(hello+list, "undo "), strings.Contains(tools, "undo"))
	}
}
