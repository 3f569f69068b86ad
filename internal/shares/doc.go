// Package shares keeps share links, which let anyone read one file or folder for a time.
//
// A link has two halves, and works only while both hold:
//
//   - Its URL is a [Claim], which the home's key has signed (keeper.go). So a stranger is refused before any
//     workspace is opened, and any daemon with that key can pass a request on.
//   - What it shares is a [Record], kept as a note of the tree (records.go). So it follows the workspace to another
//     daemon, and ends with the tree: a later one of the same name has no such note.
package shares
