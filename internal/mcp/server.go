package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/rawtext"
)

// Options fix a server's authority. A token may narrow it further.
type Options struct {
	Ref      api.Ref
	ReadOnly bool
	// Backends are those that exec may use, its default first. Each must exist. If it
	// is nil, exec gets those of shell and js that the daemon has.
	Backends []string
	// Shell is exec's default on a native backend. If it is empty, that is sh.
	Shell   string
	Umask   uint32
	Version string
	// Connect is called for each use of the daemon, which may have gone since the last.
	Connect func(context.Context) (client *client.Client, done func(), err error)
}

// ServeStdio serves until standard input or ctx ends. Calls under way are then cancelled.
func ServeStdio(ctx context.Context, opts Options, warn func(string)) error {
	s, err := newServer(ctx, opts, namedBackends(opts.Backends), new(sync.Mutex))
	if err != nil {
		return err
	}
	for _, id := range opts.Backends {
		if _, offered := backendOf(s.backends, id); !offered {
			warn(fmt.Sprintf("backend %s is not read-only, so it is left out: declare one with read_only = true", id))
		}
	}
	if err := s.Run(ctx, &sdk.StdioTransport{}); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the connection to the MCP host broke, which must send JSON-RPC, in lines of up to %d MiB: %w", sdk.DefaultMaxLineLength>>20, err)
	}
	return nil
}

type server struct {
	*sdk.Server
	opts     Options
	grant    api.Grant
	backends []api.Backend
	// life ends every call. The SDK detaches their contexts from that of the connection.
	life context.Context
	// arguments lists those of each tool.
	arguments map[string]string
	// decoding is held by the one call of the process that decodes an image, which may take most of a gigabyte.
	decoding *sync.Mutex
}

func newServer(ctx context.Context, opts Options, choose backendChoice, decoding *sync.Mutex) (*server, error) {
	client, done, err := opts.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	allowed, err := client.Backends(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(allowed)
	if err != nil {
		return nil, err
	}
	// An agent needs to know what a mirror does: that the tree is there, and whether it may write.
	grant, err := admin.In(client.Workspace(opts.Ref.String())).OpenForSync(ctx, !opts.ReadOnly)
	if err != nil {
		return nil, err
	}
	opts.ReadOnly = opts.ReadOnly || grant.ReadOnly
	s := &server{opts: opts, grant: grant, backends: usableBackends(chosen, opts.ReadOnly), life: ctx, arguments: map[string]string{}, decoding: decoding}
	s.Server = sdk.NewServer(&sdk.Implementation{Name: "durafs", Version: opts.Version}, &sdk.ServerOptions{
		Instructions: s.instructions(),
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},                               // the list never changes
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" }, // but depends on the token
	})
	s.AddReceivingMiddleware(s.guard, dropNulls)
	s.addRead()
	s.addSearches()
	s.addChanges()
	s.addHistory()
	s.addReview()
	s.addExec()
	return s, nil
}

func (s *server) instructions() string {
	text := fmt.Sprintf("These tools work on the durafs workspace %s: a tree of files, apart from those of any other tool. ", rawtext.Name(s.opts.Ref.String())) +
		"Paths are relative to its root, and these tools also take them with /workspace in front. " +
		`A name that is shown in quotes, such as "caf\xe9", has unusual bytes: pass it back with its quotes. ` +
		"A result that is cut ends with a note in [brackets] on how to get the rest. "
	if s.opts.ReadOnly {
		return text + "You can read it, and not change it."
	}
	if s.grant.NoHistory {
		return text + "A change is on disk when its call returns, and you cannot take it back."
	}
	return text + "A change is on disk when its call returns. undo takes back the last one. " +
		"Take a snapshot before long work: diff then shows what has changed, and restore undoes all of it."
}

// effect is what a tool does to the workspace.
type effect int

const (
	reads effect = iota
	adds
	destroys
)

func describe(name, title string, e effect, description string) *sdk.Tool {
	return &sdk.Tool{Name: name, Title: title, Description: description, Annotations: &sdk.ToolAnnotations{
		Title: title, ReadOnlyHint: e == reads, IdempotentHint: e == reads, DestructiveHint: new(e == destroys), OpenWorldHint: new(false),
	}}
}

// call is one use of a tool.
type call struct {
	*server
	client  *client.Client
	ws      client.Workspace
	request *sdk.CallToolRequest
}

// add offers a tool, unless it writes and the server may not. Its schema comes from In, and allows no negative number.
func add[In any](s *server, tool *sdk.Tool, do func(call, context.Context, In) (sdk.Content, error), refine ...func(*jsonschema.Schema)) {
	if s.opts.ReadOnly && !tool.Annotations.ReadOnlyHint {
		return
	}
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // In is one of this package's types
	}
	for _, property := range schema.Properties {
		if property.Type == "integer" {
			property.Minimum = new(0.0)
		}
	}
	for _, change := range refine {
		change(schema)
	}
	tool.InputSchema, s.arguments[tool.Name] = schema, strings.Join(schema.PropertyOrder, ", ")
	try := func(ctx context.Context, request *sdk.CallToolRequest, in In) (sdk.Content, error) {
		client, done, err := s.opts.Connect(ctx)
		if err != nil {
			return nil, err
		}
		defer done()
		return do(call{s, client, client.Workspace(s.opts.Ref.String()), request}, ctx, in)
	}
	sdk.AddTool(s.Server, tool, func(ctx context.Context, request *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		content, err := try(ctx, request, in)
		switch lost := errors.Is(err, client.ErrUnreachable); {
		case lost && tool.Annotations.ReadOnlyHint && tool.Name != execName:
			content, err = try(ctx, request, in)
		case lost:
			err = fmt.Errorf("%w; the call may or may not have taken effect, so look before you repeat it", err)
		}
		if err != nil {
			return &sdk.CallToolResult{Content: []sdk.Content{text(err.Error())}, IsError: true}, nil, nil
		}
		return &sdk.CallToolResult{Content: partsOf(content)}, nil, nil
	})
}

// guard ends calls with the server, and bounds errors, which may quote an argument.
func (s *server) guard(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if r, ok := request.(*sdk.CallToolRequest); ok && r.Params != nil && s.arguments[r.Params.Name] == "" {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %.70q: this server has %s",
				r.Params.Name, strings.Join(slices.Sorted(maps.Keys(s.arguments)), ", "))}
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		result, err := next(ctx, method, request)
		if r, ok := result.(*sdk.CallToolResult); ok && r != nil && r.IsError {
			message := r.Content[0].(*sdk.TextContent)
			if r.GetError() != nil { // only the SDK's check of the arguments sets it
				name := request.(*sdk.CallToolRequest).Params.Name
				message.Text += fmt.Sprintf("\nThe arguments of %s are: %s.", name, s.arguments[name])
			}
			if len(message.Text) > maxResult {
				message.Text = head(message.Text, maxLine) + " … " + tail(message.Text, maxLine)
			}
		}
		return result, err
	}
}

// dropNulls takes null as an argument that is not given, which is how some models leave one out.
func dropNulls(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		var given map[string]json.RawMessage
		if r, ok := request.(*sdk.CallToolRequest); ok && r.Params != nil && json.Unmarshal(r.Params.Arguments, &given) == nil && given != nil {
			maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
			r.Params.Arguments, _ = json.Marshal(given) // it was JSON
		}
		return next(ctx, method, request)
	}
}
