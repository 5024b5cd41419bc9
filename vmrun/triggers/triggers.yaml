# The files that `vmrun review` and `vmrun pick` flag, by what sets them off, the most automatic
# first. Add your own in ~/.config/vmrun/triggers.yaml; docs/triggers.md gives the format.

triggers:
  merging it:
    - check: overwrite

  entering the folder:
    - paths: [.envrc, .envrc.*, .direnvrc, .autoenv, .autoenv.zsh, .autoenv_leave.zsh, .rvmrc]
      follow: names
    - paths: [mise.toml, mise.*.toml, .mise*, .mise/, mise/config*.toml, mise/conf.d/,
              .config/mise*, .config/mise/, .rtx.toml, flake.nix, shell.nix, default.nix, devenv.*,
              devbox.json, .flox/]
      follow: commands
    - [flake.lock, .tool-versions, .env*, .direnv/, .shadowenv.d/, .nvmrc, .node-version,
       .python-version, .ruby-version, .sdkmanrc, .venv/]

  any git command:
    - check: git-hooks
      follow: names
      removal: true
      reason: in your hooks folder
    - check: git-settings
      follow: names
      removal: true
      reason: read as part of your git settings
    - check: bare-repository
    - check: submodule
    - paths: [.husky/, .githooks/, .git-hooks/, .hooks/, .lefthook/, .lefthook-local/, .git-hooks.*]
      follow: names
      removal: true
    - paths: [lefthook.*, .lefthook.*, lefthook-local.*, .lefthook-local.*, .pre-commit-config.y*ml,
              .pre-commit-hooks.yaml, prek.toml, .lintstagedrc*, lint-staged.config.*, .huskyrc*,
              husky.config.*, .simple-git-hooks.*, simple-git-hooks.*, .overcommit.yml,
              commitlint.config.*, .commitlintrc*]
      follow: commands
      removal: true
    - paths: [.gitattributes, .gitmodules, .lfsconfig, .gitconfig, .git/]
      removal: true

  opening an editor:
    - paths: [.vscode/tasks.json, .vscode/settings.json, .vscode/mcp.json, "*.code-workspace",
              .zed/, .devcontainer/, .devcontainer.json, .nvim.lua, .nvimrc, .exrc, .vimrc, .lvimrc,
              .lazy.lua, .dir-locals.el, .dir-locals-2.el, .helix/, "*.sublime-project",
              .cargo/config*]
      follow: commands
    - [.vscode/launch.json, .vscode/extensions.json, .idea/, .run/, .fleet/, .neoconf.json,
       .vim/coc-settings.json, .ycm_extra_conf.py, .clangd, .gdbinit, .lldbinit, .Rprofile,
       build.rs, rust-toolchain*, rust-analyzer.toml, eslint.config.*, .eslintrc*,
       prettier.config.*, .prettierrc*, stylelint.config.*, .stylelintrc*, tailwind.config.*,
       .pylintrc, pylintrc, "*.gradle*", .gradle/, buildSrc/, "*.pth", sitecustomize.py,
       usercustomize.py, node_modules/]

  starting an agent:
    - paths: [.claude/settings*.json, .claude/hooks/, .mcp.json, .codex/config.toml,
              .codex/hooks.json, .gemini/settings.json, .cursor/*.json, opencode.json*,
              .aider.conf.yml, .vmrun.yaml]
      follow: commands
      removal: true
    - paths: [.claude/, .claude-plugin/, .codex/, .gemini/, .cursor/, .opencode/, .agents/,
              .continue/, .windsurf/, .roo/, .kiro/, .amazonq/]
      removal: true
    - paths: [AGENTS.md, AGENTS.override.md, CLAUDE.md, CLAUDE.local.md, GEMINI.md, .cursorrules,
              .windsurfrules, .clinerules/, .github/copilot-instructions.md, .github/instructions/]
      reason: steers an agent
      removal: true

  install or build:
    - paths: package.json
      check: package-json
      follow: commands
    - paths: pyproject.toml
      check: pyproject
    - paths: [package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock,
              deno.lock, Cargo.lock, poetry.lock, uv.lock, pdm.lock, pixi.lock, Pipfile.lock,
              pylock*.toml, requirements*.txt, Gemfile.lock, composer.lock, Podfile.lock,
              Package.resolved, pubspec.lock]
      check: download-hosts
    - paths: [.npmrc, .yarnrc*, bunfig.toml, pip.conf, uv.toml, .bundle/config, nuget.config]
      removal: true
    - paths: [Makefile, GNUmakefile, "*.mk", Makefile.am, justfile, .justfile, Taskfile.y*ml,
              CMakeLists.txt, "*.cmake", meson.build, tox.ini]
      follow: commands
    - [.pnpmfile.*, pnpm-workspace.yaml, .pnp.*, .yarn/plugins/, .yarn/releases/, binding.gyp,
       setup.py, hatch_build.py, pdm_build.py, conftest.py, noxfile.py, CMakePresets.json,
       CMakeUserPresets.json, configure, configure.ac, SConstruct, gradlew, gradlew.bat,
       gradle/wrapper/, mvnw, mvnw.cmd, .mvn/, Gemfile, Rakefile, "*.gemspec", extconf.rb,
       build.zig, Package.swift, .bazelrc, .bazeliskrc, tools/bazel, Directory.Build.*, Vagrantfile]

  your next push:
    - paths: [.github/workflows/, .github/actions/, action.yml, action.yaml, .gitlab-ci.yml,
              .gitlab/ci/, Jenkinsfile*, .circleci/, .buildkite/, .forgejo/workflows/,
              .gitea/workflows/, .woodpecker/, .woodpecker.y*ml, .drone.yml, .travis.yml,
              .cirrus.yml, azure-pipelines.y*ml, bitbucket-pipelines.yml, appveyor.yml,
              .appveyor.yml, cloudbuild.y*ml, .readthedocs.y*ml, netlify.toml, vercel.json]
      follow: commands
      removal: true

  hides or destroys:
    - check: symlink
    - check: case
    - check: characters
    - check: executable
    - check: binary
    - paths: [.gitignore, .ignore, .rgignore]
      reason: changes which files you see
      removal: true

  not fully checked:
    - check: incomplete

# With `follow: commands`, a named file counts if it is executable, if it comes right after a
# runner, or if it comes soon after one and has a script's ending.
runners: [., source, include, -include, sinclude, import, require, dofile, luafile, load, exec, env,
          sudo, run, command, entry, script, sh, bash, dash, zsh, fish, shell, pwsh, python,
          python2, python3, node, deno, bun, tsx, ts-node, zx, ruby, perl, php, lua, awk, Rscript]
script_endings: [.sh, .bash, .zsh, .ps1, .py, .js, .cjs, .mjs, .ts, .mts, .rb, .pl, .php, .lua,
                 .awk, /index.js, /__main__.py]
