package localrun

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// secrets returns the usual places of keys, passwords and cloud credentials.
func (u user) secrets() (paths []string) {
	for _, in := range []struct{ folder, names string }{
		{u.home, `.ssh .gnupg .password-store .pki .netrc .git-credentials .git-credential-cache .Xauthority .ICEauthority
			.aws .azure .kube .docker .oci .boto .s3cfg .gsutil .vault-token .terraform.d/credentials.tfrc.json .terraformrc
			.pulumi/credentials.json .fly/config.yml .wrangler .databrickscfg .pgpass .my.cnf .1password
			.npmrc .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings-security.xml
			.mozilla .thunderbird .bash_history .zsh_history
			Library/Cookies Library/Safari Library/Mail Library/Messages`},
		{filepath.Join(u.home, "Library", "Application Support"), "Google/Chrome Firefox"},
		{u.config(), `gcloud gh hub glab-cli git/credentials doctl hcloud rclone op sops age netlify .wrangler containers/auth.json
			google-chrome chromium BraveSoftware microsoft-edge`},
		{u.data(), "keyrings kwalletd com.vercel.cli fish/fish_history"},
		{u.cache(), "huggingface/token huggingface/stored_tokens git/credential"},
	} {
		for name := range strings.FieldsSeq(in.names) {
			paths = append(paths, filepath.Join(in.folder, name))
		}
	}
	for name := range strings.FieldsSeq(`GNUPGHOME PASSWORD_STORE_DIR XAUTHORITY AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE
		GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR DURAFS_REPLICA_KEY`) {
		for _, path := range filepath.SplitList(os.Getenv(name)) {
			if filepath.IsAbs(path) && filepath.Clean(path) != u.home {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// leadsOut says whether a variable names a way out of the sandbox, which a program would try in vain.
func leadsOut(name string) bool {
	switch name {
	case "SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
		"TMUX", "TMUX_PANE", "STY", "DURAFS_TOKEN", "DURAFS_SERVER":
		return true
	}
	return false
}

// npmLogins matches the lines of an .npmrc that log in to a registry, but for those that only name a variable.
var npmLogins = regexp.MustCompile(`(?im)^.*(_auth|_authToken|_password|\bkey)[ \t]*=[ \t]*"?[^$\s"].*$`)

// withoutLogins keeps the rest of an .npmrc, which says which registry to use.
func withoutLogins(npmrc []byte) []byte { return npmLogins.ReplaceAll(npmrc, nil) }
