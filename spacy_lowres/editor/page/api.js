// Talk to the server.

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server did not answer.
   * @param {[string, number][]} remedy The cells, by layer and word, that are in an edit's way.
   */
  constructor(message, status, remedy = []) {
    super(message);
    this.status = status;
    this.remedy = remedy;
  }

  get isOutOfDate() {
    return this.status === 409;
  }
}

/**
 * @param {string} path
 * @param {object} [body] Posted if there is one.
 */
export async function ask(path, body) {
  const posting = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, body && posting).catch(() => null);
  if (!response || response.status === 403) {
    throw new Refusal(
      "The server has stopped. Run the command again, and open its new address.",
      0,
    );
  }
  if (response.ok) return response.json();
  const fault = { message: "The server met a fault. Its terminal has the details." };
  const { message, remedy } = await response.json().catch(() => fault);
  throw new Refusal(message, response.status, remedy);
}
