// The search takes a dash before a word for "leave out", so that an option such as --precision would find nothing.
{
  const send = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message) {
    const isQuery = typeof message.data === "string";
    send.call(this, isQuery ? { ...message, data: message.data.replace(/(^|\s)-+/g, "$1") } : message);
  };
}
