declare module "*.user.js" {
  const source: string;
  export default source;
}
