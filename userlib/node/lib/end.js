// SPDX-License-Identifier: MIT
// What senders, receivers and handles have in common.
'use strict';

const addon = require('./addon');
const { decodeStat, encodeCapacity } = require('./config');
const { Descriptor } = require('./descriptor');
const { check, errno, systemError } = require('./errors');
const inbox = require('./inbox');
const { AGAIN } = require('./line');
const { MessageCopy } = require('./message');
const { Resource } = require('./resource');
const validate = require('./validate');

const C = addon.constants;

const BROWSE_BATCH = 64;

class ChannelFile extends Resource {
  #config;

  /** @param {Descriptor} descriptor */
  constructor(descriptor) {
    super(descriptor);
    this.#config = this.stat().config;
  }

  get config() {
    return this.#config;
  }

  stat() {
    return decodeStat(check(addon.stat(this.fd, 0), 'stat'));
  }
}

class Endpoint extends ChannelFile {
  #descriptor;
  #watchers;
  #changes = 0;

  /** @param {Descriptor} descriptor */
  constructor(descriptor) {
    super(descriptor);
    this.#descriptor = descriptor;
    this.#watchers = descriptor.line(C.POLLPRI);
  }

  get stream() {
    return (check(addon.set(this.fd, 0, 0), 'stream') & C.SET_STREAM) !== 0;
  }

  set stream(on) {
    check(addon.set(this.fd, C.SET_STREAM, validate.boolean(on, 'stream') ? 1 : 0), 'stream');
  }

  /** @param {import('./index').WaitOptions} [options] */
  async peersChanged(options) {
    const signal = validate.signalOf(options);
    const name = 'peersChanged';
    check(addon.set(this.#descriptor.use(name), C.SET_WATCH_PEERS, 1), name);
    // One change is for all who wait, and only the first of them finds it in the kernel.
    const changes = this.#changes;
    const attempt = () => {
      if (changes !== this.#changes) return this.stat();
      const events = this.#descriptor.poll(C.POLLPRI);
      if (events & C.POLLPRI) {
        this.#changes++;
        return decodeStat(check(addon.stat(this.fd, 1), name));
      }
      if (events) throw systemError(-errno.EPIPE, name, { EPIPE: 'the channel has ended' });
      return AGAIN;
    };
    return this.#watchers.take({ name, attempt }, signal);
  }
}

/**
 * @param {number} fd
 * @param {number} role
 * @param {string} noun
 */
function adopt(fd, role, noun) {
  check(addon.checkRole(validate.fd(fd), role), 'fromFd', {
    EBADF: `the descriptor is closed, or is no ${noun}`,
    ENOTTY: 'the file is no channel',
  });
  return Descriptor.adopt(fd);
}

/** @param {import('./index').SenderOptions} [options] */
function controlFlags(options) {
  const { control = true } = validate.options(options, ['control']);
  return validate.boolean(control, 'control') ? 0 : C.OPEN_NO_CONTROL;
}

/**
 * @param {ChannelFile} file
 * @param {import('./index').SubscribeOptions} [options]
 */
function subscribe(file, options) {
  const { fromOldest = false } = validate.options(options, ['fromOldest']);
  const flags = validate.boolean(fromOldest, 'fromOldest') ? C.OPEN_FROM_OLDEST : 0;
  return new Descriptor(check(addon.subscribe(file.fd, flags), 'subscribe', {
    EINVAL: 'it takes a broadcast, watch or disruptor, and fromOldest a broadcast-overflow',
  }));
}

/**
 * @param {ChannelFile} file
 * @param {import('./index').Limits} limits
 */
function resize(file, limits) {
  const { capacity, maxBytes } = validate.options(limits, ['capacity', 'maxBytes']);
  const count = capacity === undefined ? 0 : encodeCapacity(capacity);
  const bytes = maxBytes === undefined ? 0 : validate.integer(maxBytes, 'maxBytes', 1);
  check(addon.resize(file.fd, count, bytes), 'resize', {
    EINVAL: 'it takes a queue or a broadcast, which stays bounded or unbounded and has room ' +
      'for its largest message',
  });
}

/**
 * @param {ChannelFile} file
 * @param {number} from
 * @returns {Generator<import('./index').MessageCopy, void>}
 */
function* browse(file, from) {
  for (let next = validate.integer(from, 'from'); ;) {
    const result = inbox.fetch(addon.browse, file.fd, file.config, BROWSE_BATCH, next);
    const length = check(result, 'browse', {
      EINVAL: 'it takes a bounded or unbounded queue, or a broadcast-overflow',
    });
    if (!length) return;
    const copies = Array.from({ length }, (_, index) => new MessageCopy(index, file.config));
    next = copies[length - 1].seq + 1;
    yield* copies;
  }
}

module.exports = { ChannelFile, Endpoint, adopt, browse, controlFlags, resize, subscribe };
