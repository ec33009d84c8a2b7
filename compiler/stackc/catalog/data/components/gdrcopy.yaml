title: gdrcopy
summary: The library for the host's gdrdrv module.
order: 30
prefix: /usr/local/gdrcopy
url: https://github.com/NVIDIA/gdrcopy/archive/v{version}.tar.gz
fields: 2
option_groups: [archive]
sources:
  - https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/gdrcopy/package.py
  - https://github.com/easybuilders/easybuild-easyconfigs/tree/9ba1c109b9
  - https://github.com/NVIDIA/gdrcopy/tags
releases:
  - {version: "2.6"}
  - {version: "2.5.2", sha256: 32bc7b2c198dd97ec251de0ff4823252c95e31a4c79a5f843c82514c9af2052b}
  - {version: "2.5.1", sha256: c6d5ebb7dabb89d798f27609511735595004da73af28d93ac041bb5290c4cbec}
  - {version: "2.5", sha256: 196400877be7e511edcf2a87b21a605cca99522ff217c97429348fd9153b30d7}
  - {version: "2.4.4", sha256: 8802f7bc4a589a610118023bdcdd83c10a56dea399acf6eeaac32e8cc10739a8}
  - {version: "2.4.3", sha256: 2727e671d6091f1178a1b10124c41f5a4dd5ce8a23b65a084ef00c178d5914b2}
  - {version: "2.4.2", sha256: ddea1986289e5cb3bb30185940f806d963f3d1e4839cc66cafc30f2388058c79}
  - {version: "2.4.1", sha256: faa7e816e9bad3301e53d6721457f7ef5ab42b7aa3b01ffda51f8e5620bb20ed}
  - {version: "2.4", sha256: 39e74d505ca16160567f109cc23478580d157da897f134989df1d563e55f7a5b}
  - {version: "2.3.1", sha256: 59b3cc97a4fc6008a5407506d9e67ecc4144cfad61c261217fabcb671cd30ca8}
  - {version: "2.3", sha256: b85d15901889aa42de6c4a9233792af40dd94543e82abe0439e544c87fd79475}
  - {version: "2.2", sha256: e4be119809391b18c735346d24b3b398dd9421cbff47ef12befbae40d61da45f}
  - {version: "2.1", sha256: cecc7dcc071107f77396f5553c9109790b6d2298ae29eb2dbbdd52b2a213e4ea}
  - {version: "2.0", sha256: 98320e6e980a7134ebc4eedd6cf23647104f2b3c557f2eaf0d31a02609f5f2b0}
