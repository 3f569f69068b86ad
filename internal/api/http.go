package api

// MaxJSONBody is the largest JSON request. It has room for a system's certificate authorities.
const MaxJSONBody = 4 << 20

// The media types of requests and answers.
const (
	MediaJSON  = "application/json"
	MediaLines = "application/x-ndjson"
	MediaBytes = "application/octet-stream"
	MediaTree  = "application/vnd.durafs.tree"
	MediaTar   = "application/x-tar"
	MediaGzip  = "application/gzip"
	MediaZip   = "application/zip"
)

// ErrorTrailer holds the Error of an answer that failed after it began.
const ErrorTrailer = "Durafs-Error"

// The headers of answers.
const (
	// CursorHeader has the cursor of a list's next page.
	CursorHeader = "Durafs-Cursor"
	// WarningHeader names the parameters that a route has ignored.
	WarningHeader = "Durafs-Warning"
	// RequestIDHeader finds a request in the access log. A client may choose it.
	RequestIDHeader = "X-Request-Id"
)
