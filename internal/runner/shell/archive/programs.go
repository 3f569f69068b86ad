// Package archive has the shell backend's tar, gzip, gunzip, zcat, zip and unzip.
//
// None harms a file that it would replace until the new content is whole, and nothing is extracted outside the
// target folder.
//
//   - tar.go has the command, and tar_options.go, tar_operands.go and transform.go its arguments. tar_create.go
//     writes an archive, and tar_read.go lists and extracts one.
//   - gzip.go has the command, and gzip_stream.go the format.
//   - zip.go and unzip.go.
//   - Shared: compress.go knows the compressions, names.go matches and prints names, save.go writes a file safely,
//     and target.go puts members into a folder.
package archive

import "github.com/durafs/durafs/internal/runner/shell/program"

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main {
	return map[string]program.Main{
		"tar": runTar, "gzip": runGzip, "gunzip": runGzip, "zcat": runGzip, "zip": runZip, "unzip": runUnzip,
	}
}
