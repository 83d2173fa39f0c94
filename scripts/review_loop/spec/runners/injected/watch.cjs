// Notes any watched file that a Node.js process of the tests reads from outside the copy.
const fs = require("fs");
const { join } = require("path");
const { fileURLToPath } = require("url");

const { outside } = JSON.parse(fs.readFileSync(join(__dirname, "..", "watched.json"), "utf8"));
const watched = new Map(Object.entries(outside));
const append = fs.appendFileSync;

function watch(owner, name) {
  owner[name] = new Proxy(owner[name], {
    apply(read, self, args) {
      const file = args[0] instanceof URL && args[0].protocol === "file:" ? fileURLToPath(args[0]) : args[0];
      if (watched.has(file)) append(join(__dirname, "..", "outside-loads"), JSON.stringify([watched.get(file), file]) + "\n");
      return Reflect.apply(read, self, args);
    },
  });
}

watch(fs, "readFileSync");
watch(fs.promises, "readFile");
