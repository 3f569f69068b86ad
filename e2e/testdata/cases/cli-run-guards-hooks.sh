# Git can take hooks and settings from anywhere in the folder.
export GIT_CONFIG_GLOBAL=$HOME/config; git config --global core.hooksPath .githooks
git init -q app; cd app; git init -q nested; git init -q linked; mkdir hk scripts
git config core.hooksPath "$PWD/hk"; git config include.path ../shared.conf
git -C linked config core.hooksPath .git/hooks; mkdir -p linked/.git/hooks; ln -s ../../../scripts/check linked/.git/hooks/pre-commit
ln -s conf.toml .durafs.toml; touch conf.toml
durafs run -q --as x -- sh -c 'mkdir nested/.githooks; for f in hk/pre-commit nested/.githooks/pre-commit scripts/check scripts/other shared.conf conf.toml; do echo "# planted" > $f; done'
durafs apply x --all >/dev/null; grep -rl planted .
