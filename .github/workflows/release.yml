# Pushing the tag release/v1.2.3 publishes v1.2.3. A commit cannot hold the
# digest of an image built from itself, so v1.2.3 is made here, one commit later.
name: release

on:
  push:
    tags: ["release/v*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  release:
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write # the tags and the release
      packages: write # the image
      id-token: write # provenance
      attestations: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Check that the tags can be pushed
        env:
          GH_TOKEN: ${{ secrets.RELEASE_TOKEN || github.token }}
        run: |
          gh auth setup-git
          scripts/release probe "${GITHUB_REF_NAME#release/}"
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: goreleaser/goreleaser-action@f06c13b6b1a9625abc9e6e439d9c05a8f2190e94 # v7.2.3
        with:
          version: v2.11.2
          install-only: true

      - name: Build the binaries
        run: scripts/release build "${GITHUB_REF_NAME#release/}"

      - id: image
        name: Build and push the image
        run: |
          version=${GITHUB_REF_NAME#release/}
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          sudo apt-get update
          sudo apt-get install --yes qemu-user-static
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx create --use
          docker buildx build --push --platform linux/amd64,linux/arm64 --provenance mode=max \
            --build-arg "VERSION=${version#v}" --tag "$image:$version" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" \
            --metadata-file "$RUNNER_TEMP/image.json" .
          digest=$(jq --exit-status --raw-output '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          printf 'name=%s\ndigest=%s\n' "$image" "$digest" >>"$GITHUB_OUTPUT"

      - name: Attest the image
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
          create-storage-record: false
      - name: Attest the binaries
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: dist/assets/checksums.txt

      - name: Tag and publish
        env:
          GH_TOKEN: ${{ secrets.RELEASE_TOKEN || github.token }}
          IMAGE: ${{ steps.image.outputs.name }}@${{ steps.image.outputs.digest }}
        run: |
          version=${GITHUB_REF_NAME#release/}
          scripts/release pin "$IMAGE" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$version"
          git add action.yml host/release.sha256
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $version"
          git push origin "HEAD:refs/tags/$version"

          notes="Built from $GITHUB_SHA with $(go env GOVERSION). Image: \`$IMAGE\`"
          if [[ $version == *-* ]]; then
            gh release create "$version" --verify-tag --notes "$notes" --prerelease dist/assets/*
          else
            gh release create "$version" --verify-tag --notes "$notes" dist/assets/*
            # Last, so that @v1 never names binaries that are not there yet.
            git push --force origin "HEAD:refs/tags/${version%%.*}"
          fi
