# Dart, Haskell, OCaml, Perl, Zig, containers and Vagrant.
triggers:
  install or build:
    - paths: [pubspec.yaml, pubspec_overrides.yaml, hook/build.dart, hook/link.dart, build.yaml]
      versions: [": ^", "version: "]
      example: {given: {pubspec.yaml: "a: ^1.0.0"}, flagged: [hook/build.dart],
                spared: {pubspec.yaml: "a: ^1.2.0"}}
    - paths: pubspec.lock
      check: download-hosts
      example: {flagged: {pubspec.lock: 'url: "https://example.com"'}}
    - paths: [Setup.hs, Setup.lhs, cabal.project*, stack.yaml, hie.yaml, .ghci, "*.opam",
              Makefile.PL, Build.PL, cpanfile, build.zig, build.zig.zon]
      example: {flagged: [Setup.hs, Makefile.PL, build.zig]}
    - paths: [compose.y*ml, compose.*.y*ml, docker-compose*.y*ml, Vagrantfile, Tiltfile]
      example: {flagged: [compose.yaml, Vagrantfile]}
