package client_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"

	"github.com/durafs/durafs/client"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// An agent works on a branch. Its work is reviewed, applied, and taken back.
func Example() {
	ctx := context.Background()
	c := must(client.Connect(ctx))
	defer c.Close()

	main := c.Workspace("demo")
	check(main.FS(ctx).WriteFile("notes.txt", []byte("draft\n"), 0o644))

	try := must(main.Fork(ctx, "try"))
	must(try.Exec(ctx, client.RunRequest{Backend: "shell", Source: "echo final > notes.txt"}, nil, client.Output{}))
	for _, file := range must(try.Review(ctx, client.Selection{}, client.ReviewOptions{})).Files {
		fmt.Println(file.Status, file.Path)
	}

	must(try.Apply(ctx, client.ApplyOptions{}))
	fmt.Printf("applied: %s", must(main.FS(ctx).ReadFile("notes.txt")))
	must(main.Undo(ctx, nil))
	fmt.Printf("undone: %s", must(main.FS(ctx).ReadFile("notes.txt")))
	// Output:
	// changed /notes.txt
	// applied: final
	// undone: draft
}

func ExampleWorkspace_FS() {
	ctx := context.Background()
	c := must(client.Connect(ctx))
	defer c.Close()

	files := c.Workspace("site").FS(ctx)
	check(files.WriteFile("docs/index.html", []byte("<h1>Hello</h1>"), 0o644))
	fmt.Println(must(fs.Glob(files, "*/*.html")))

	_, err := files.ReadFile("missing")
	fmt.Println(errors.Is(err, fs.ErrNotExist), err)
	// Output:
	// [docs/index.html]
	// true open missing: file does not exist
}

func ExampleFS_Create() {
	ctx := context.Background()
	c := must(client.Connect(ctx))
	defer c.Close()

	files := c.Workspace("reports").FS(ctx)
	w := must(files.Create("squares.csv"))
	defer w.Abandon() // for an early return
	for n := range 3 {
		must(fmt.Fprintf(w, "%d,%d\n", n, n*n))
	}
	check(w.Close())
	fmt.Printf("%s", must(files.ReadFile("squares.csv")))
	// Output:
	// 0,0
	// 1,1
	// 2,4
}

func ExampleWorkspace_Exec() {
	ctx := context.Background()
	c := must(client.Connect(ctx))
	defer c.Close()

	request := client.RunRequest{Backend: "shell", Source: "sort; exit 3"}
	run := must(c.Workspace("runs").Exec(ctx, request, strings.NewReader("b\na\n"), client.Output{Stdout: os.Stdout}))
	fmt.Println(run.State, *run.Exit)
	// Output:
	// a
	// b
	// exited 3
}
