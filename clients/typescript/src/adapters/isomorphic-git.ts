// A tree as the file system of isomorphic-git.
import type { PromiseFsClient } from "isomorphic-git";
import type { Data, Path, Tree, WriteOptions } from "../index.js";

/** Gives the option `fs` of isomorphic-git's commands. Their `dir` is a path in the tree, whose root is "/". */
export function createFs(tree: Tree): PromiseFsClient {
  const promises = {
    readFile: tree.readFile.bind(tree),
    // To have the folders made spares the failed write, and the calls to mkdir, by which isomorphic-git would make them.
    writeFile: (path: Path, data: Data, options?: BufferEncoding | WriteOptions) =>
      tree.writeFile(path, data, { ...(typeof options === "string" ? { encoding: options } : options), parents: true }),
    readdir: tree.readdir.bind(tree),
    stat: tree.stat.bind(tree),
    lstat: tree.lstat.bind(tree),
    mkdir: tree.mkdir.bind(tree),
    rmdir: tree.rmdir.bind(tree),
    unlink: tree.unlink.bind(tree),
    rm: tree.rm.bind(tree),
    cp: tree.cp.bind(tree),
    readlink: tree.readlink.bind(tree),
    symlink: tree.symlink.bind(tree),
    chmod: tree.chmod.bind(tree),
  };
  return { promises };
}
