package client

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/testenv"
)

const internalPath = "github.com/durafs/durafs/internal/"

// internalTypes returns those that a program meets in the client's methods, and in their fields.
func internalTypes() map[string]reflect.Type {
	found, seen := map[string]reflect.Type{}, map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(t reflect.Type) {
		if seen[t] {
			return
		}
		if seen[t] = true; strings.HasPrefix(t.PkgPath(), internalPath) {
			found[path.Base(t.PkgPath())+"."+t.Name()] = t
		}
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(t.Elem())
		case reflect.Func:
			for _, part := range slices.Concat(slices.Collect(t.Ins()), slices.Collect(t.Outs())) {
				visit(part)
			}
		case reflect.Struct:
			for field := range t.Fields() {
				if field.IsExported() {
					visit(field.Type)
				}
			}
		}
	}
	for _, caller := range []any{new(Client), Workspace{}, new(FS)} {
		for method := range reflect.TypeOf(caller).Methods() {
			visit(method.Type)
		}
	}
	visit(reflect.TypeFor[*Error]())
	return found
}

func TestAProgramCanNameEveryType(t *testing.T) {
	unnamed := internalTypes()
	for _, file := range []string{"types.go", "errors.go"} {
		source, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		expect.OK(t, err)
		for node := range ast.Preorder(source) {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Assign.IsValid() {
				delete(unnamed, types.ExprString(spec.Type))
			}
		}
	}
	if len(unnamed) > 0 {
		t.Errorf("types.go needs an alias for each of %v", slices.Sorted(maps.Keys(unnamed)))
	}
}

func TestTypesHaveTheFieldsOfTheirSchemas(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromData([]byte(api.OpenAPI()))
	expect.OK(t, err)
	schemaNames := map[string]string{"api.RunRecord": "Run", "tokens.Request": "TokenRequest", "tokens.Made": "Token"}
	// These schemas are also those of a larger type: a new token, and a whole edit.
	extra := map[string][]string{"tokens.Token": {"secret"}, "api.Replacement": {"more"}}
	// The OpenAPI file describes what a client on the network gets.
	localOnly := map[string][]string{"api.Status": {"log", "replica", "stranded"}}
	compared := 0
	for name, wire := range internalTypes() {
		schema := spec.Components.Schemas[cmp.Or(schemaNames[name], wire.Name())]
		if schema == nil || wire.Kind() != reflect.Struct {
			continue
		}
		compared++
		got, want := append(jsonFields(wire), extra[name]...), append(properties(schema.Value), localOnly[name]...)
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, slices.Compact(want)) {
			t.Errorf("%s has the fields\n%v, and its schema has\n%v", name, got, want)
		}
	}
	if compared < 40 {
		t.Errorf("only %d types have a schema", compared)
	}
}

func jsonFields(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

func properties(schema *openapi3.Schema) []string {
	names := slices.Collect(maps.Keys(schema.Properties))
	for _, part := range schema.AllOf {
		names = append(names, properties(part.Value)...)
	}
	return names
}

func TestThePackageBringsNoDaemonWithIt(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), testenv.NeedProgram(t, "go"), "list", "-deps", ".").Output()
	expect.OK(t, err)
	for _, heavy := range []string{"sqlite", "/vfscore", "/internal/api/server", "/internal/daemon", "/internal/runner"} {
		if strings.Contains(string(deps), heavy) {
			t.Errorf("it depends on %s", heavy)
		}
	}
}
