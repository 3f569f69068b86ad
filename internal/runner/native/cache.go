package native

import "path/filepath"

// CacheEnv returns the variables that have the common tools keep their caches in dir.
func CacheEnv(dir string) (env []string) {
	for _, v := range []struct{ name, folder string }{
		{"XDG_CACHE_HOME", ""},
		{"GOCACHE", "go-build"}, {"GOPATH", "go"}, {"GOMODCACHE", "go/pkg/mod"},
		{"npm_config_cache", "npm"}, {"YARN_CACHE_FOLDER", "yarn"}, {"BUN_INSTALL_CACHE_DIR", "bun"},
		{"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"},
		{"CARGO_HOME", "cargo"}, {"GRADLE_USER_HOME", "gradle"}, {"CCACHE_DIR", "ccache"},
	} {
		env = append(env, v.name+"="+filepath.Join(dir, v.folder))
	}
	return env
}
