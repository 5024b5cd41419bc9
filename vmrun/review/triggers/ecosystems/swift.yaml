# Swift Package Manager, Xcode and CocoaPods. A manifest is a program, and so are plugins and macros.
triggers:
  opening an editor:
    - paths: [Package.swift, Package@swift-*.swift]
      versions: ['from: "', 'exact: "']
      folders: [.macro(, .plugin(]
      roots: [Sources, Plugins]
      example:
        given:
          Package.swift: |
            .macro(
              name: "Macros"
            ),
            .plugin(name: "Gen"),
            .target(name: "App"),
        flagged: [Sources/Macros/A.swift, Plugins/Gen/A.swift, Package@swift-6.swift]
        spared: [Sources/App/A.swift]
    - paths: [.sourcekit-lsp/, buildServer.json, .swiftpm/configuration/]
      example: {flagged: [.swiftpm/configuration/mirrors.json]}

  install or build:
    - paths: [Podfile, "*.podspec", Fastfile, Project.swift, Tuist/, "*.xcconfig"]
      example: {flagged: [ios/Podfile]}
    - paths: [project.pbxproj, "*.xcscheme"]
      words: [shellScript, scriptText, PBXBuildRule, PBXLegacyTarget, XCRemoteSwiftPackage, \U]
      example: {flagged: {A.xcodeproj/project.pbxproj: 'shellScript = "a";'},
                spared: {A.xcodeproj/project.pbxproj: "isa = PBXFileReference;"}}
    - paths: [Package.resolved, Podfile.lock]
      check: download-hosts
      example: {flagged: {Package.resolved: '"location": "https://example.com/a"'}}
