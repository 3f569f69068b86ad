package api

import (
	"embed"
	"strings"
)

//go:embed openapi/*.yaml
var parts embed.FS

// OpenAPI describes the routes, in YAML. It joins head.yaml and the files of the areas, each of which has only
// paths and schemas.
func OpenAPI() string {
	var head, paths, schemas string
	files, _ := parts.ReadDir("openapi") // they are embedded
	for _, file := range files {
		text, _ := parts.ReadFile("openapi/" + file.Name())
		if area, ok := strings.CutPrefix(string(text), "paths:\n"); ok {
			itsPaths, itsSchemas, _ := strings.Cut(area, "components:\n  schemas:\n")
			paths, schemas = paths+itsPaths, schemas+itsSchemas
		} else {
			head = string(text)
		}
	}
	return head + "  schemas:\n" + schemas + "paths:\n" + paths
}
