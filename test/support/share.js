// TEST_SHARE=I/N runs the Ith of N shares of the slow tests. Without it they all run.

const [index, count] = (process.env.TEST_SHARE ?? '1/1').split('/').map(Number);

export const shareOf = (items) => items.filter((_, at) => at % count === index - 1);
