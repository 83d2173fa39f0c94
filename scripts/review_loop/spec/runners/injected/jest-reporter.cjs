// Writes what `jest --json` would. Jest itself writes nothing when it stops at the first failure.
const fs = require("fs");
const { join } = require("path");

module.exports = class {
  onRunComplete(_, run) {
    const testResults = run.testResults.map((file) => ({
      name: file.testFilePath,
      status: file.testExecError || file.numFailingTests ? "failed" : "passed",
      message: file.failureMessage,
      assertionResults: file.testResults.map(({ ancestorTitles, title, status, failureMessages }) => ({
        ancestorTitles, title, status, failureMessages,
      })),
    }));
    fs.writeFileSync(join(__dirname, "..", "report"), JSON.stringify({ testResults }));
  }
};
