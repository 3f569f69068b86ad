// Command sourcevet makes the checks of go vet from the sources alone. For another system, go vet
// would first compile every dependency, which takes several times as long as the checks.
//
//	go run -exec 'env GOOS=darwin GOARCH=arm64' ./internal/sourcevet ./...
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
