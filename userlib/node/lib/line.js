// SPDX-License-Identifier: MIT
// The calls that wait for one event of one descriptor, in order of arrival.
//
// Something moves only in an attempt, which never blocks and whose result settles
// the promise in the same step. That is why a cancelled call has moved nothing.
'use strict';

const { setImmediate } = require('node:timers/promises');
const { abortError } = require('./errors');

/** What an attempt returns if it has to wait */
const AGAIN = Symbol('again');

/** A channel that is always ready would otherwise keep timers and I/O from running. */
const CALLS_PER_TURN = 64;

/**
 * @template T
 * @typedef {object} Operation
 * @property {string} name  for errors
 * @property {() => T | typeof AGAIN} attempt  may be called when nothing is ready
 * @property {() => T | typeof AGAIN} [withdraw]  undoes what attempts left in the kernel,
 *   or returns the result if it is too late for that
 */

/**
 * @typedef {object} Wait
 * @property {Operation<unknown>} operation
 * @property {AbortSignal | undefined} signal
 * @property {(result: any) => void} resolve
 * @property {(error: unknown) => void} reject
 * @property {() => void} onAbort
 * @property {Wait | undefined} previous
 * @property {Wait | undefined} next
 */

let calls = 0;
/** @type {Promise<void> | undefined} */
let turn;

function nextTurn() {
  return turn ??= setImmediate().then(() => {
    turn = undefined;
    calls = 0;
  });
}

/**
 * The result of a call that had no need to wait, now and then only after the loop's turn
 * @template T
 * @param {T} result
 */
function paced(result) {
  return ++calls > CALLS_PER_TURN ? nextTurn().then(() => result) : result;
}

/**
 * One listener serves all the waits of a signal, since Node warns of more than ten.
 * @type {WeakMap<AbortSignal, { waits: Set<Wait>, listener: () => void }>}
 */
const listening = new WeakMap();

/** @type {(signal: AbortSignal, wait: Wait) => void} */
function listen(signal, wait) {
  let entry = listening.get(signal);
  if (!entry) {
    /** @type {Set<Wait>} */
    const waits = new Set();
    entry = { waits, listener: () => waits.forEach((each) => each.onAbort()) };
    listening.set(signal, entry);
    signal.addEventListener('abort', entry.listener);
  }
  entry.waits.add(wait);
}

/** @type {(signal: AbortSignal, wait: Wait) => void} */
function stopListening(signal, wait) {
  const entry = listening.get(signal);
  if (entry?.waits.delete(wait) && !entry.waits.size) {
    listening.delete(signal);
    signal.removeEventListener('abort', entry.listener);
  }
}

class Line {
  /** @type {Wait | undefined} */
  #first;
  /** @type {Wait | undefined} */
  #last;
  #changed;

  /**
   * @param {number} events  what to poll for; with 0, the owner calls serve()
   * @param {() => void} changed  called when the line has begun, gone on or ceased to wait
   */
  constructor(events, changed) {
    this.events = events;
    this.#changed = changed;
  }

  get waiting() {
    return this.#first !== undefined;
  }

  /**
   * For a call that takes something. To let the event loop turn it puts off the attempt,
   * so that nothing is taken before its caller can have it.
   * @template T
   * @param {Operation<T>} operation
   * @param {AbortSignal} [signal]
   * @returns {T | Promise<T>}
   */
  take(operation, signal) {
    if (signal?.aborted) throw abortError(signal);
    if (this.#first) return this.#join(operation, signal);
    if (++calls > CALLS_PER_TURN) {
      nextTurn().then(() => this.serve());
      return this.#join(operation, signal);
    }
    const result = operation.attempt();
    return result === AGAIN ? this.wait(operation, signal) : result;
  }

  /**
   * For a call that gives something. This puts off only the result, so that a message
   * for which there is room has always been sent when the call returns.
   * @template T
   * @param {Operation<T>} operation
   * @param {AbortSignal} [signal]
   * @returns {T | Promise<T>}
   */
  give(operation, signal) {
    if (signal?.aborted) throw abortError(signal);
    if (this.#first) return this.#join(operation, signal);
    const result = operation.attempt();
    return result === AGAIN ? this.wait(operation, signal) : paced(result);
  }

  /**
   * Waits for the event before the first attempt.
   * @template T
   * @param {Operation<T>} operation
   * @param {AbortSignal} [signal]
   */
  wait(operation, signal) {
    const promise = this.#join(operation, signal);
    this.#changed();
    return promise;
  }

  /** Makes attempts from the front, until one has to wait. */
  serve() {
    for (let wait = this.#first; wait; wait = this.#first) {
      // Its own listener may not have had its turn yet.
      if (wait.signal?.aborted) {
        this.#cancel(wait, abortError(wait.signal));
        continue;
      }
      try {
        const result = wait.operation.attempt();
        if (result === AGAIN) break;
        wait.resolve(result);
      } catch (error) {
        wait.reject(error);
      }
      this.#remove(wait);
    }
    this.#changed();
  }

  /**
   * Gives each wait for this operation a result, without an attempt.
   * @template T
   * @param {Operation<T>} operation
   * @param {T} result
   */
  finish(operation, result) {
    for (let wait = this.#first; wait; wait = wait.next) {
      if (wait.operation !== operation) continue;
      this.#remove(wait);
      wait.resolve(result);
    }
    this.#changed();
  }

  /** @param {(name: string) => Error} errorOf */
  fail(errorOf) {
    while (this.#first) this.#cancel(this.#first, errorOf(this.#first.operation.name));
  }

  /**
   * @template T
   * @param {Operation<T>} operation
   * @param {AbortSignal | undefined} signal
   * @returns {Promise<T>}
   */
  #join(operation, signal) {
    return new Promise((resolve, reject) => {
      const onAbort = () => {
        if (wait === this.#first) this.serve();
        else if (signal) this.#cancel(wait, abortError(signal));
      };
      /** @type {Wait} */
      const wait = {
        operation, signal, resolve, reject, onAbort, previous: this.#last, next: undefined,
      };
      if (signal) listen(signal, wait);
      if (this.#last) this.#last.next = wait;
      else this.#first = wait;
      this.#last = wait;
    });
  }

  /** @param {Wait} wait */
  #remove(wait) {
    const { previous, next, signal } = wait;
    if (previous) previous.next = next;
    else this.#first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    if (signal) stopListening(signal, wait);
  }

  /**
   * @param {Wait} wait
   * @param {Error} error
   */
  #cancel(wait, error) {
    this.#remove(wait);
    const result = wait.operation.withdraw ? wait.operation.withdraw() : AGAIN;
    if (result === AGAIN) wait.reject(error);
    else wait.resolve(result);
  }
}

module.exports = { AGAIN, Line, paced };
