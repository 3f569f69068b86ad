// Command printspec prints the OpenAPI file, from which the clients' wire types are generated.
package main

import (
	"fmt"

	"github.com/durafs/durafs/internal/api"
)

func main() { fmt.Print(api.OpenAPI()) }
