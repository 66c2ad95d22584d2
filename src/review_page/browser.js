// The page's backend under `batas review`: that command's own HTTP server.

export const IS_IN_A_CHAT = false;

/** @param {string} path @param {string} secret @param {object} body */
async function post(path, secret, body) {
  const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The review has ended. Run batas review to start another.");
  });
  const answer = await response.json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** @param {object} request @returns {Promise<any>} */
export function ask(request) {
  return post("/ask", sessionStorage.getItem("secret") ?? "", request);
}

/**
 * Trades the link's secret for one that only this tab has. The server ends once no tab is waiting on it.
 * @param {(why: string) => void} onEnd
 */
export async function connect(onEnd) {
  const invitation = location.hash.slice(1);
  history.replaceState(null, "", "/");
  if (invitation) sessionStorage.setItem("secret", (await post("/enter", invitation, {})).secret);
  const stay = async () => {
    for (;;) await post("/stay", sessionStorage.getItem("secret") ?? "", {});
  };
  stay().catch((error) => onEnd(error.message));
}
