# Stubs for apps: run `buf generate` in this folder. docs/javascript.md says where the plugins are.
version: v2
plugins:
  # Kotlin's classes and stubs wrap Java's. `lite` is for Android.
  - protoc_builtin: java
    out: gen/kotlin
    opt: lite
  - protoc_builtin: kotlin
    out: gen/kotlin
    opt: lite
  - local: protoc-gen-grpc-java
    out: gen/kotlin
    opt: lite
  - local: protoc-gen-grpc-kotlin
    out: gen/kotlin
    opt: lite

  - local: protoc-gen-swift
    out: gen/swift
    opt: Visibility=Public
  - local: protoc-gen-grpc-swift-2
    out: gen/swift
    opt: [Visibility=Public, Server=false]
