- version: "3.9.1"
  wheels:
    - {cuda: "13", platform: manylinux_2_27_aarch64, sha256: a08d4a35421253389aeaad254cb7aacb1ff8ab218778e4062e88b35296a4f93d}
    - {cuda: "13", platform: manylinux_2_27_x86_64, sha256: a311a0e5d0482bef9dd476285e46f79e06a8bf22a7a96e3da969d557f1467aad}
    - {cuda: "12", platform: manylinux_2_27_aarch64, sha256: c57fc13623586da0c0ff68dcb82b1c7dcf95d470093cb78cff1720d29576dd81}
    - {cuda: "12", platform: manylinux_2_27_x86_64, sha256: 635eadd36bc4ccb77e083fffd21944ff116d0185fdb6bea080b7797983fd6655}
- version: "3.8.0"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: 8120175024f52a64323cfc5d645e95ac7345f1ee243a998d140ce19163285294}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: 81a4d1f666543e6d34df6d2ff940c7da1435e34e186aab6f3c2b48861b64ef38}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: 313ba41c8aacf03f9524ca83ddb2c62e7b3d82f71af815a35e3739f3d64452b2}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: b2e5760d6158aefe7bb74348d5128bb1b46a7dd1fd4b7b1e6fe55b4b07888f70}
- version: "3.7.2"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: 0e748308b9e0a8a8d81859353f3e6c98fbe85a85f652a915a2ba60149a0bd124}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: b9a4f843c62b5dded8ad33fd6d220e007dcd39f06cee549292f5ba14ce4c235c}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: 98495de30994f1401a12cc8158ffacbeada44579f54185d75665381468056faa}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: 02b6d3482d90ea8ba214bc400362297f573257763990a98c9846ec5c786a7227}
- version: "3.7.1"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: 23bd649aeb0518a380ed649bdbe090cbbac95aa24b8038890454dedd5cf51350}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: d0ac6c34d77d7528c72f0e50ed6a03a19670a8c6d0dc8c67a06f768502698f9a}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: 7de83f2aa2b58570b4058543fd3c3e992c19f96571380d46ec9b00e0062c6015}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: faca8717c321f088d3c17490fbfc682bac214986e80b97e232c5ae94f900c45c}
- version: "3.7.0"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: 3ca9a6dc205b6592840d294bead361e0136620a8c87f04466401057ccf0b95f2}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: 0d2405b559a8affd7ce4daeb7202e872cce6db14df2ab397894ea24edbf5473e}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: 06426cd421093a63529d90a95e57ddf884c9ca43f93016d7a27b903f0a0acaed}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: ca643cb87a214c0f7ad8396def747adcaa0c8dfb0cb7e5012338ac3b0d76404b}
- version: "3.6.5"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: 94aa0149490be658cf95945ce9f16ba90a90edbd6a564366f996ead7496f2f22}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: 4001aabc72ead32ecc3c9add3c6781befcb71adcbe286d7f5956042e68668c70}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: 7b38521ff84cdfc68da3360fe249cfbabfe05ee9aa271458857476124b03a420}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: f86db35f1ced21a790fa255dcae7db8998bf8655a95e76c033a6574190b398e4}
- version: "3.5.21"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: b6c2f7dc8c8f3084e0a23e495b020a30c6cbaf4e1674500860bcb65c79a8cb3d}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: 17b376ca5f91726e3795aa888dc7a2b48e642d7bc210c71354114ddb8493da71}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: f9c815745f8a10567fbf25d5a1d5079f778d67e94276e585a3706fbda9b490bb}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: 0e51b52bbd78f8896a7667701ac40e3e7a4f0f80703ccce75b304c18f359d73f}
- version: "3.5.19"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: 53440ae98eadd3bd83fc875c793d737e2ce618632759942a32d4cfb1814c0a74}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: 0f734285d3a04824c13e9e2c1169dbb818be9cb0819de69389aaa067b8d18c93}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: 333d91f68038539f20a591ef4d5cee25a85d440537b31809c4e42ae1700fccce}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: f29a23c5ee75461ec4342e17757f9e010369ada8eb0d441070049db787d9e51b}
- version: "3.4.5"
  ref: 131da55f643ac87c810ba0bc51d359258bf433a1
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: 6dc2a197f38e5d0376ad52cd1a2a3617d3cdc150fd5966f4aee9bcebb1d68fe9}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: 290f0a2ee94c9f3687a02502f3b9299a9f9fe826e6d0287ee18482e78d495b80}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: 0b48363fc6964dede448029434c6abed6c5e37f823cb43c3bcde7ecfc0457e15}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: 042f2500f24c021db8a06c5eec2539027d57460e1c1a762055a6554f72c369bd}
- version: "3.3.24"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: 28ae82a4d14b322b93409535de62df6b7b83f4f7672ca97fc89107c2d40ce2c2}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: c14d09571697d2e57cb079c8daec88ab1c68cb3586532bfbd4886125a08339b7}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: f8666e4d2adffe846c264a836263b53fa5d7b725f0c508e36b40c3d4f9665e2a}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: 0032831c0ec4fdc64c3bd8daeae588f6647ee4afc3376c5871218546acac0e81}
- version: "3.3.20"
  wheels:
    - {cuda: "13", platform: manylinux_2_17_aarch64, sha256: d40818fd6f1267c306df06f943b66b4b95a554f1b8dc7da81e0232266f868945}
    - {cuda: "13", platform: manylinux_2_17_x86_64, sha256: e9d4bd6a01e6a2745903b5b7347fce5b0dddee0db95950fba313dd47c6990b5b}
    - {cuda: "12", platform: manylinux_2_17_aarch64, sha256: 0b0b960da3842212758e4fa4696b94f129090b30e5122fea3c5345916545cff0}
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: d00f26d3f9b2e3c3065be895e3059d6479ea5c638a3f38c9fec49b1b9dd7c1e5}
- version: "3.3.9"
  wheels:
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: 95ba1e98189c056eb5372bd355ab714b3741a03e6de1e32f167f5240fd967c5f}
    - {cuda: "12", platform: manylinux_2_29_aarch64, sha256: 2de43cbfe559e16b8e3cb777b95f1fe2ddd5c2cfd79414b09cf9cf099feba2ba}
- version: "3.2.5"
  wheels:
    - {cuda: "12", platform: manylinux_2_17_x86_64, sha256: e076957d5cc72e51061a04f2d46f55df477be53e8a55d0d621be08f7aefe1d00}
    - {cuda: "12", platform: manylinux_2_29_aarch64, sha256: 2f5798d65f1a08f9878aae17cf4d3dcbfe884d1f12cf170556cd40f2be90ca96}
- version: "3.1.7"
  wheels:
    - {cuda: "12", platform: manylinux2014_aarch64, sha256: f119554a0047f3213e16329c8cf7f30c41c69d2d7ec8cc4f46c2533fa7abfbc7}
    - {cuda: "12", platform: manylinux2014_x86_64, sha256: aca00190141b803ce4e41109ebd04addee0c0f8b471d9863aee157adc1a30db9}
