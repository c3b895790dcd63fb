// Every job has exactly one step with a path, so that step also tells the test
// that the job starts, and its post step that the job ends.
"use strict";
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");

const env = process.env;
const run = (program, ...args) => execFileSync(program, args, { cwd: env.GITHUB_WORKSPACE, encoding: "utf8" });
const git = (...args) => run("git", "-c", "safe.directory=*", ...args);

async function tell(what, body) {
  const reply = await fetch(`${env.TEST_URL}/${what}/${env.GITHUB_JOB}`, { method: "POST", body });
  const text = await reply.text();
  if (!reply.ok) throw new Error(`${what}: ${text}`);
  return text;
}

async function main() {
  if (env.STATE_started) {
    if (env.INPUT_PATH) await tell("end", run("find", ".", "-mindepth", "1", "-printf", "%U %P\\n"));
    return;
  }
  fs.appendFileSync(env.GITHUB_STATE, "started=true\n");
  if (env.INPUT_PATH) {
    fs.appendFileSync(env.GITHUB_ENV, await tell("start"));
    if (env.INPUT_PATH === ".tfseal-action") run("cp", "-R", "/test/tfseal", env.INPUT_PATH);
    else run("mkdir", env.INPUT_PATH); // podman hands an empty volume to root
  } else {
    const commit = env.INPUT_REF || env.GITHUB_SHA;
    const depth = env["INPUT_FETCH-DEPTH"];
    git("init", "--quiet", "--initial-branch=main");
    git("remote", "add", "origin", "file:///test/origin");
    git("fetch", "--quiet", ...(depth === "0" ? [] : [`--depth=${depth}`]), "origin", commit);
    git("checkout", "--quiet", "--detach", commit);
  }
  // GitHub's runner is not root, and its containers are.
  run("chown", "-hR", "1001:1001", ".");
}

main().catch((err) => {
  console.log(`::error::${err.message}`);
  process.exitCode = 1;
});
